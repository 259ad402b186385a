//! OTF2 archives, through the binary.
