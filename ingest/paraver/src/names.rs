//! Names of calls, for traces whose `.pcf` is missing or incomplete.

use poplake_model::CallKind;

use crate::labels::Labels;

/// `value name` pairs; a name without a value takes the next one.
const MPI: &str = "1 Send Recv Isend Irecv Wait Waitall Bcast Barrier Reduce Allreduce Alltoall Alltoallv Gather Gatherv \
    Scatter Scatterv Allgather Allgatherv Comm_rank Comm_size Comm_create Comm_dup Comm_split 25 Comm_free 30 Scan Init \
    Finalize Bsend Ssend Rsend Ibsend Issend Irsend Test Cancel Sendrecv Sendrecv_replace Cart_create 49 Cart_sub \
    54 Graph_create 59 Waitany Waitsome Probe Iprobe Win_create Win_free Put Get Accumulate Win_fence Win_start \
    Win_complete Win_post Win_wait 74 Win_lock Win_unlock 80 Reduce_scatter 96 Intercomm_create Intercomm_merge \
    112 Bsend_init 115 Request_free Recv_init Send_init 121 Rsend_init Ssend_init Start Startall Testall Testany \
    128 Testsome 141 File_open File_close File_read File_read_all File_write File_write_all File_read_at \
    File_read_at_all File_write_at File_write_at_all Comm_spawn Comm_spawn_multiple Request_get_status Ireduce \
    Iallreduce Ibarrier Ibcast Ialltoall Ialltoallv Iallgather Iallgatherv Igather Igatherv Iscatter Iscatterv \
    Ireduce_scatter Iscan Reduce_scatter_block Ireduce_scatter_block Alltoallw Ialltoallw Get_accumulate \
    Dist_graph_create Neighbor_allgather Ineighbor_allgather Neighbor_allgatherv Ineighbor_allgatherv \
    Neighbor_alltoall Ineighbor_alltoall Neighbor_alltoallv Ineighbor_alltoallv Neighbor_alltoallw \
    Ineighbor_alltoallw Fetch_and_op Compare_and_swap Win_flush Win_flush_all Win_flush_local Win_flush_local_all \
    Mprobe Improbe Mrecv Imrecv Comm_split_type File_write_all_begin File_write_all_end File_read_all_begin \
    File_read_all_end File_write_at_all_begin File_write_at_all_end File_read_at_all_begin File_read_at_all_end \
    File_read_ordered File_read_ordered_begin File_read_ordered_end File_read_shared File_write_ordered \
    File_write_ordered_begin File_write_ordered_end File_write_shared Comm_dup_with_info Dist_graph_create_adjacent \
    Comm_create_group Exscan Iexscan";
const POSIX: &str =
    "1 read write fread fwrite pread pwrite readv writev preadv pwritev open fopen ioctl close fclose lseek fseek";

/// The tracer's own types, whose only value is labelled "Begin".
const TRACER_START: u32 = 40_000_002;

pub fn call_name(labels: &Labels, kind: CallKind, event_type: u32, value: u64) -> String {
    match (kind, labels.value(event_type, value)) {
        (CallKind::Flush, _) => return "Trace flush".to_owned(),
        _ if event_type == TRACER_START => return "Trace initialization".to_owned(),
        (_, Some(label)) if !label.eq_ignore_ascii_case("begin") => return label.to_owned(),
        _ => {}
    }
    let conventional = match kind {
        CallKind::Mpi | CallKind::MpiIo => look_up(MPI, value).map(|name| format!("MPI_{name}")),
        CallKind::PosixIo => look_up(POSIX, value).map(str::to_owned),
        _ => None,
    };
    conventional.unwrap_or_else(|| match (labels.of_type(event_type), labels.value(event_type, value)) {
        (Some(label), Some(_begin)) => label.to_owned(),
        (Some(label), None) => format!("{label} {value}"),
        (None, _) => format!("{event_type}={value}"),
    })
}

fn look_up(list: &'static str, wanted: u64) -> Option<&'static str> {
    let mut next = 0;
    list.split_whitespace().find(|word| {
        let (is_name, value) = word.parse().map_or((true, next + 1), |value| (false, value));
        std::mem::replace(&mut next, value) == wanted && is_name
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conventional_names_keep_their_numbers() {
        let names = [1, 23, 24, 43, 126, 171, 194, 210, 215].map(|value| look_up(MPI, value).unwrap_or("-"));
        let expected = "Send Comm_split - Cart_create Testany Ialltoallw Comm_split_type File_write_shared Iexscan";
        assert_eq!(names.join(" "), expected);
    }
}
