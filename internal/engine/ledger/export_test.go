package ledger

// Holder is a lease's stored value.
type Holder = holder
