//! Files as users' tools really write them.
