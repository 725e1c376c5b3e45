"""For each agent with hooks: a data file, and a module for what data cannot say."""
