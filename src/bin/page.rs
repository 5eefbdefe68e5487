//! The page, and its worker: one wasm module, started twice.

fn main() {
    regscope::web::start();
}
