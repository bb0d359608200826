"""`committee`: tri-training with members that really differ. docs/committee.md gives the reasons."""
