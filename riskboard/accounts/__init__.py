"""People's accounts: what riskboard adds to django-allauth."""
