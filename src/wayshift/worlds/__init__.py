"""Sources of experience. A world holds the truth; a learner sees only its samples."""
