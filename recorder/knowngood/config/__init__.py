"""The user's config, the agents' profiles, and the policy that follows from them for each path."""
