//! Prints the benchmark's rows for the time from a key to its frame.

use landfall::internals::tui::bench::{crd_key_to_frame, list_key_to_frame};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const KEYS: usize = 1000;

fn main() -> std::io::Result<()> {
    for (place, mut samples) in [
        ("a list of 50,000 objects", list_key_to_frame(50_000, KEYS)?),
        ("a 1 MB CRD", crd_key_to_frame(1 << 20, KEYS)?),
    ] {
        samples.sort();
        println!("| key to frame in {place}, 99th percentile | {:.1?} | | |", samples[samples.len() * 99 / 100]);
    }
    Ok(())
}
