//! Handles worker requests natively, for `parity.test.js` and the page's benchmark. For each JSON
//! input line it prints the serialized response's length and CRC-32, and the elapsed milliseconds.

use std::time::Instant;

use regscope::app::service::Service;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut service = Service::default();
    for line in std::io::stdin().lines() {
        let (request, start) = (serde_json::from_str(&line?)?, Instant::now());
        let bytes = postcard::to_vec(&service.handle_request(request))?;
        let milliseconds = 1e3 * start.elapsed().as_secs_f64();
        println!("{} {} {milliseconds}", bytes.len(), crc32fast::hash(&bytes));
    }
    Ok(())
}
