//! Tests the GC map encoding against `tests/vectors/gc-maps.json`.

use regscope::allocation::GcMaps;
use regscope::allocation::gc_map::{Decoder, GcSite, encode_sites};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    name: String,
    code_size: Option<u32>,
    #[serde(default)]
    omitted: Vec<u32>,
    maps: Vec<GcSite>,
    bytes: String,
}

impl Case {
    fn load_all() -> Vec<Case> {
        let cases: Vec<_> = serde_json::from_str(include_str!("../vectors/gc-maps.json")).unwrap();
        assert_eq!(cases.len(), 5);
        cases
    }

    fn decode_hex(&self) -> Vec<u8> {
        let parse_byte = |index| u8::from_str_radix(&self.bytes[index..index + 2], 16).unwrap();
        (0..self.bytes.len()).step_by(2).map(parse_byte).collect()
    }
}

#[test]
fn encodes_all_test_vectors() {
    for case in Case::load_all() {
        let build_empty_site = |&return_address| GcSite { return_address, ..GcSite::default() };
        let sites = case.omitted.iter().map(build_empty_site).chain(case.maps.clone()).collect();
        let bytes = match case.code_size {
            Some(code_size) => GcMaps::new(sites, code_size).bytes,
            None => encode_sites(&sites),
        };
        assert_eq!(bytes, case.decode_hex(), "{}", case.name);
    }
}

#[test]
fn decodes_all_test_vectors_with_and_without_code_prefix() {
    for case in Case::load_all() {
        for bytes in [case.decode_hex(), [vec![0xff; 100], case.decode_hex()].concat()] {
            let decoder = Decoder::new(&bytes).unwrap();
            assert_eq!(Vec::from_iter(decoder.sites()), case.maps, "{}", case.name);
            for site in &case.maps {
                assert_eq!(decoder.find_site(site.return_address).as_ref(), Some(site));
            }
            assert!(case.omitted.iter().all(|&address| decoder.find_site(address).is_none()));
        }
    }
}

#[test]
fn bitmap_rows_are_not_byte_aligned() {
    let build_site = |return_address, roots: &[u32]| GcSite {
        return_address,
        roots: roots.to_vec(),
        derived: Vec::new(),
    };
    let bytes =
        encode_sites(&[build_site(4, &[0, 4]), build_site(8, &[1, 3]), build_site(12, &[0])]);
    assert_eq!(bytes[..2], [0b0101_0001, 0b0000_0101]);
    assert_eq!(bytes.len(), 2 + 3 * 4 + 12);
}

#[test]
fn rejects_truncated_prefix() {
    for case in Case::load_all().iter().filter(|case| case.code_size.is_none()) {
        let bytes = case.decode_hex();
        assert!(
            (1..=bytes.len()).all(|offset| Decoder::new(&bytes[offset..]).is_err()),
            "{}",
            case.name
        );
    }
    assert!(Decoder::new(&[0xff; 12]).is_err());
}
