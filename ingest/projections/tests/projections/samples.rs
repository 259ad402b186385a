//! The expected values were summed from the files by a separate script.

use poplake_model::Activity;

use crate::read;
use crate::support::samples;

#[test]
fn public_logs() {
    let Some(folder) = samples() else { return };
    let cases: [(_, _, &[i64], &[i64], _); 4] = [
        ("hello-smp/hello", 700, &[101, 49], &[38, 346], 14),
        ("hello-v3/hello", 10_947, &[1227, 1343, 755, 871], &[5305, 6495, 5606, 6227], 25),
        ("pingpong/pingpong.prj", 4963, &[308, 304], &[618, 1426], 148),
        ("pingpong-long/pingpong.prj", 47_559, &[10_313, 10_800], &[22_663, 22_877], 12_030),
    ];
    for (name, span_us, useful_us, idle_us, messages) in cases {
        let path = folder.join(format!("projections-{name}.sts"));
        assert!(poplake_model::Reader::recognises(&poplake_projections::Projections, &path));
        let read = read(&path);
        assert_eq!((read.span_us(), read.rows.messages.len()), (span_us, messages), "{name}");
        assert_eq!([read.state_us(Activity::Useful), read.state_us(Activity::Idle)], [useful_us, idle_us], "{name}");
    }
}

#[test]
fn public_summary() {
    let Some(folder) = samples() else { return };
    let read = read(&folder.join("projections-hello-v3/hello.sum.sts"));
    assert_eq!((read.span_us(), read.state_us(Activity::Useful)), (36_000, vec![1850, 1470, 870, 940]));
}
