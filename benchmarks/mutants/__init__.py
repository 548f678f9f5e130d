"""Removes each rule and each condition of the Rego library in turn, and says where no test fails."""
