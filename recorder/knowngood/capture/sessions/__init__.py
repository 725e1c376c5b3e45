"""What an agent's hooks and transcripts say of its sessions."""
