//! MPI's functions by name.

use strum::{EnumIter, EnumString, FromRepr, IntoStaticStr};

/// An MPI function. Its number is what the lake stores in `calls.value`, so it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumString, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[repr(u8)]
pub enum MpiOperation {
    Send = 1,
    Recv = 2,
    Isend = 3,
    Irecv = 4,
    Wait = 5,
    Waitall = 6,
    Bcast = 7,
    Barrier = 8,
    Reduce = 9,
    Allreduce = 10,
    Alltoall = 11,
    Alltoallv = 12,
    Gather = 13,
    Gatherv = 14,
    Scatter = 15,
    Scatterv = 16,
    Allgather = 17,
    Allgatherv = 18,
    CommRank = 19,
    CommSize = 20,
    CommCreate = 21,
    CommDup = 22,
    CommSplit = 23,
    CommFree = 25,
    Scan = 30,
    Init = 31,
    Finalize = 32,
    Bsend = 33,
    Ssend = 34,
    Rsend = 35,
    Ibsend = 36,
    Issend = 37,
    Irsend = 38,
    Test = 39,
    Cancel = 40,
    Sendrecv = 41,
    SendrecvReplace = 42,
    CartCreate = 43,
    CartSub = 49,
    GraphCreate = 54,
    Waitany = 59,
    Waitsome = 60,
    Probe = 61,
    Iprobe = 62,
    WinCreate = 63,
    WinFree = 64,
    Put = 65,
    Get = 66,
    Accumulate = 67,
    WinFence = 68,
    WinStart = 69,
    WinComplete = 70,
    WinPost = 71,
    WinWait = 72,
    WinLock = 74,
    WinUnlock = 75,
    ReduceScatter = 80,
    IntercommCreate = 96,
    IntercommMerge = 97,
    BsendInit = 112,
    RequestFree = 115,
    RecvInit = 116,
    SendInit = 117,
    RsendInit = 121,
    SsendInit = 122,
    Start = 123,
    Startall = 124,
    Testall = 125,
    Testany = 126,
    Testsome = 128,
    FileOpen = 141,
    FileClose = 142,
    FileRead = 143,
    FileReadAll = 144,
    FileWrite = 145,
    FileWriteAll = 146,
    FileReadAt = 147,
    FileReadAtAll = 148,
    FileWriteAt = 149,
    FileWriteAtAll = 150,
    CommSpawn = 151,
    CommSpawnMultiple = 152,
    RequestGetStatus = 153,
    Ireduce = 154,
    Iallreduce = 155,
    Ibarrier = 156,
    Ibcast = 157,
    Ialltoall = 158,
    Ialltoallv = 159,
    Iallgather = 160,
    Iallgatherv = 161,
    Igather = 162,
    Igatherv = 163,
    Iscatter = 164,
    Iscatterv = 165,
    IreduceScatter = 166,
    Iscan = 167,
    ReduceScatterBlock = 168,
    IreduceScatterBlock = 169,
    Alltoallw = 170,
    Ialltoallw = 171,
    GetAccumulate = 172,
    DistGraphCreate = 173,
    NeighborAllgather = 174,
    IneighborAllgather = 175,
    NeighborAllgatherv = 176,
    IneighborAllgatherv = 177,
    NeighborAlltoall = 178,
    IneighborAlltoall = 179,
    NeighborAlltoallv = 180,
    IneighborAlltoallv = 181,
    NeighborAlltoallw = 182,
    IneighborAlltoallw = 183,
    FetchAndOp = 184,
    CompareAndSwap = 185,
    WinFlush = 186,
    WinFlushAll = 187,
    WinFlushLocal = 188,
    WinFlushLocalAll = 189,
    Mprobe = 190,
    Improbe = 191,
    Mrecv = 192,
    Imrecv = 193,
    CommSplitType = 194,
    FileWriteAllBegin = 195,
    FileWriteAllEnd = 196,
    FileReadAllBegin = 197,
    FileReadAllEnd = 198,
    FileWriteAtAllBegin = 199,
    FileWriteAtAllEnd = 200,
    FileReadAtAllBegin = 201,
    FileReadAtAllEnd = 202,
    FileReadOrdered = 203,
    FileReadOrderedBegin = 204,
    FileReadOrderedEnd = 205,
    FileReadShared = 206,
    FileWriteOrdered = 207,
    FileWriteOrderedBegin = 208,
    FileWriteOrderedEnd = 209,
    FileWriteShared = 210,
    CommDupWithInfo = 211,
    DistGraphCreateAdjacent = 212,
    CommCreateGroup = 213,
    Exscan = 214,
    Iexscan = 215,
}

impl MpiOperation {
    /// Readers number the MPI functions that have no variant from here up.
    pub const FIRST_FREE_ID: u64 = 1000;

    /// The stored `calls.value`.
    pub const fn id(self) -> u64 {
        self as u64
    }

    #[inline]
    pub fn from_id(id: u64) -> Option<Self> {
        Self::from_repr(u8::try_from(id).ok()?)
    }

    /// As the standard spells it: `MPI_Comm_rank`.
    pub fn name(self) -> String {
        let words: &str = self.into();
        let (initial, rest) = words.split_at(1);
        format!("MPI_{}{rest}", initial.to_uppercase())
    }

    /// Takes a name in any case, also with Fortran's underscores or the suffix of large counts.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = name.strip_prefix("mpi_")?.trim_end_matches('_');
        match name.strip_suffix("_c").unwrap_or(name) {
            "init_thread" => Some(Self::Init),
            name => name.parse().ok(),
        }
    }

    /// A collective on a whole communicator, blocking or not. Those among neighbours are not.
    pub fn is_collective(self) -> bool {
        use MpiOperation::*;
        let is_blocking = matches!(
            self,
            Bcast
                | Barrier
                | Reduce
                | Allreduce
                | Alltoall
                | Alltoallv
                | Alltoallw
                | Gather
                | Gatherv
                | Scatter
                | Scatterv
                | Allgather
                | Allgatherv
                | Scan
                | Exscan
                | ReduceScatter
                | ReduceScatterBlock
        );
        is_blocking || self.is_non_blocking_collective()
    }

    pub fn is_non_blocking_collective(self) -> bool {
        use MpiOperation::*;
        matches!(
            self,
            Ibcast
                | Ibarrier
                | Ireduce
                | Iallreduce
                | Ialltoall
                | Ialltoallv
                | Ialltoallw
                | Igather
                | Igatherv
                | Iscatter
                | Iscatterv
                | Iallgather
                | Iallgatherv
                | Iscan
                | Iexscan
                | IreduceScatter
                | IreduceScatterBlock
        )
    }

    /// One of the `MPI_File_` functions.
    #[inline]
    pub fn is_file_io(self) -> bool {
        let is_between = |first: Self, last: Self| (first.id()..=last.id()).contains(&self.id());
        is_between(Self::FileOpen, Self::FileWriteAtAll) || is_between(Self::FileWriteAllBegin, Self::FileWriteShared)
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn stored_numbers_keep_their_names() {
        let name = |id| MpiOperation::from_id(id).map_or("-".to_owned(), MpiOperation::name);
        let names = [1, 23, 24, 126, 194, 215, 257].map(name).join(" ");
        assert_eq!(names, "MPI_Send MPI_Comm_split - MPI_Testany MPI_Comm_split_type MPI_Iexscan -");
    }

    #[test]
    fn names_are_found_in_every_spelling() {
        for operation in MpiOperation::iter() {
            let name = operation.name();
            for spelling in [name.to_lowercase() + "_", name.to_uppercase(), name.clone() + "_c"] {
                assert_eq!(MpiOperation::from_name(&spelling), Some(operation));
            }
            assert_eq!(operation.is_file_io(), name.starts_with("MPI_File_"));
        }
    }
}
