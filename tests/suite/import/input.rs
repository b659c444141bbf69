//! What all input files share.

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::import::InputFile;

use crate::support::Scratch;

/// Capture ids rest on it, so cutting a large file into pieces must not change it.
#[test]
fn a_digest_is_blake3_of_the_whole_file() {
    let (scratch, mut block) = (Scratch::empty(), [0; 4099]);
    ChaCha8Rng::seed_from_u64(1).fill_bytes(&mut block);
    let bytes = block.repeat(7000);
    for size in [0, 1025, 8 << 20, (8 << 20) + 1, 16 << 20, bytes.len()] {
        scratch.write("file", &bytes[..size]);
        let file = InputFile::new(&scratch.path("file"), true).unwrap();
        assert_eq!(file.digest(), Some(blake3::hash(&bytes[..size]).to_string()), "{size}");
    }
}
