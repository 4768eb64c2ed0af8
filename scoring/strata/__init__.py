"""Results by cohort and by year."""
