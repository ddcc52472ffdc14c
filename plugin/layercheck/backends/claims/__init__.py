"""The TensorFlow ops that each converter claims, one file per backend. ci/list_claims.py writes them."""
