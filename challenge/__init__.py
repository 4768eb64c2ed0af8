"""What an organiser sets up: challenges, phases, hidden validation sets, teams and bundles."""
