//! Any bytes are rejected or decoded, and decoded sites round-trip through the encoder.

#![no_main]

use regscope::allocation::gc_map::{Decoder, encode_sites};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(decoder) = Decoder::new(bytes) else { return };
    let sites: Vec<_> = decoder.sites().collect();
    if let Some(first) = sites.first() {
        assert_eq!(decoder.find_site(first.return_address).as_ref(), Some(first));
    }
    let encoded_bytes = encode_sites(&sites);
    assert!(encoded_bytes.len() <= bytes.len());
    assert_eq!(Decoder::new(&encoded_bytes).unwrap().sites().collect::<Vec<_>>(), sites);
});
