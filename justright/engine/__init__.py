"""The pack trainer."""
