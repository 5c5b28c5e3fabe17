"""Any lab's recordings and fixation reports, as plain tables."""
