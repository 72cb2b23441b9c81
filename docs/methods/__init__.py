"""The method cards. They install as a package, because the dashboard serves them."""
