//! One integral over the ranks of an MPI job. It prints the same bits for any number of ranks.
//!
//! ```sh
//! cargo build --release --manifest-path crates/mc-core/examples/mpi/Cargo.toml
//! mpirun -n 3 crates/mc-core/examples/mpi/target/release/ergodic-mpi-example
//! ```

use mc_core::{Run, Share, formula, integrate};
use mpi::traits::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let universe = mpi::initialize().ok_or("MPI was started twice")?;
    let world = universe.world();

    let run = Run::samples(4_000_000).with_seed(1);
    let job = |run: &Run| integrate([(0.0, 1.0); 2], formula!(|[x, y]| (-x * y).exp()), run);

    let own = run.share(world.rank() as u64, world.size() as u64, job)?;
    if world.rank() > 0 {
        world.process_at_rank(0).send(&own.to_bytes()[..]);
        return Ok(());
    }
    let mut shares = vec![own];
    for _ in 1..world.size() {
        let (bytes, _) = world.any_process().receive_vec::<u8>();
        shares.push(Share::from_bytes(&bytes)?);
    }
    let integral = run.merge(shares, job)?;
    println!("{integral}, or {:?} in full", integral.value);
    Ok(())
}
