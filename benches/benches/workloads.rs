//! Every workload under criterion: ours and the scalar loop, at the small and the large size.

use std::time::Duration;

use benches::{Clock, workloads};
use criterion::{BenchmarkId, Criterion, SamplingMode};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for workload in workloads() {
        let mut group = criterion.benchmark_group(workload.name);
        group.sampling_mode(SamplingMode::Flat);
        let loops = workload.peers.iter();
        let loops = loops.filter_map(|peer| Some((peer.name, peer.as_loop()?)));
        for (name, side) in [("ours", workload.ours)].into_iter().chain(loops) {
            for size in workload.sizes {
                group.bench_function(BenchmarkId::new(name, size), |bencher| {
                    bencher.iter_custom(|runs| {
                        let mut clock = Clock::default();
                        for _ in 0..runs {
                            side(size, &mut clock).expect("the workload runs");
                        }
                        clock.elapsed()
                    });
                });
            }
        }
    }
    criterion.final_summary();
}
