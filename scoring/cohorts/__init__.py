"""Who the patients of each cohort are."""
