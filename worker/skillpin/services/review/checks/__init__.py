"""Named checks that must pass before an update is adopted. skillpin runs none of them."""
