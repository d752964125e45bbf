//! Writes a stream's words to standard output, in the order that users receive them, for a battery
//! of random-number tests:
//!
//! ```sh
//! cargo run --release -p mc-core --example random_bytes | dieharder -g 200 -a
//! ```

use std::io::Write;

use mc_core::Stream;
use rand::Rng;

fn main() {
    let (mut stream, mut bytes) = (Stream::new(0, 0), vec![0; 1 << 16]);
    let mut output = std::io::stdout().lock();
    // The battery closes the pipe when it has read enough.
    loop {
        stream.fill_bytes(&mut bytes);
        if output.write_all(&bytes).is_err() {
            break;
        }
    }
}
