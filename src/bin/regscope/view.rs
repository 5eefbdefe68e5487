//! `regscope view`: serves the page and one file, to this computer alone.

use std::path::Path;
use std::process::ExitCode;

use tiny_http::{Header, Method, Request, Response, Server};

use crate::Failure;
use crate::input::{read_limited, refuse};

/// The page's files by name, which `build.rs` gathers.
static SITE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/site.rs"));

/// The page asks for the first whenever the second changes.
const FILE: &str = "file";
const STAMP: &str = "file.stamp";

pub fn view(file: &Path, port: u16, opens_browser: bool) -> Result<ExitCode, Failure> {
    if SITE.is_empty() {
        return Err(refuse(
            "this program was built without the page; `./dev build` includes it".to_owned(),
        ));
    }
    std::fs::File::open(file)
        .and_then(read_limited)
        .map_err(|error| refuse(format!("cannot read {}: {error}", file.display())))?;
    let server = Server::http(("127.0.0.1", port))
        .map_err(|error| refuse(format!("cannot listen on port {port}: {error}")))?;
    let port = server.server_addr().to_ip().map_or(port, |address| address.port());
    let address = format!("http://127.0.0.1:{port}/?watch");
    println!("{address}");
    if opens_browser && let Err(error) = open::that_detached(&address) {
        eprintln!("note: no browser was started ({error}), so open that address yourself");
    }
    for request in server.incoming_requests() {
        let (status, kind, body) = answer(&request, file, port);
        let headers = [
            ("Content-Type", kind),
            ("Cache-Control", "no-store"),
            ("X-Content-Type-Options", "nosniff"),
            ("Cross-Origin-Resource-Policy", "same-origin"),
        ];
        let headers =
            headers.into_iter().filter_map(|(name, value)| Header::from_bytes(name, value).ok());
        // A browser that has gone away is no reason to stop.
        let _ = request.respond(
            headers.fold(Response::from_data(body).with_status_code(status), Response::with_header),
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn answer(request: &Request, file: &Path, port: u16) -> (u16, &'static str, Vec<u8>) {
    const TEXT: &str = "text/plain; charset=utf-8";
    // Another name would be a site that has pointed itself at this computer.
    let host = request.headers().iter().find(|header| header.field.equiv("Host"));
    let is_own = |name| host.is_some_and(|host| host.value == *format!("{name}:{port}"));
    if !is_own("127.0.0.1") && !is_own("localhost") {
        return (403, TEXT, "This server answers only to 127.0.0.1 and localhost.\n".into());
    }
    let name = request.url().split('?').next().unwrap_or_default().trim_start_matches('/');
    let found = match name {
        _ if *request.method() != Method::Get => return (405, TEXT, Vec::new()),
        FILE => std::fs::File::open(file).and_then(read_limited).ok().map(|bytes| (TEXT, bytes)),
        STAMP => Some((TEXT, stamp(file).into_bytes())),
        _ => {
            let name = if name.is_empty() { "index.html" } else { name };
            SITE.iter()
                .find(|it| it.0 == name)
                .map(|&(_, bytes)| (content_type(name), bytes.to_vec()))
        }
    };
    found.map_or((404, TEXT, "Not found.\n".into()), |(kind, body)| (200, kind, body))
}

/// A line that changes when the file does, and then its name. Empty while the file is missing.
fn stamp(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    file.metadata()
        .map(|it| format!("{:?} {}\n{name}", it.modified().ok(), it.len()))
        .unwrap_or_default()
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        Some("woff2") => "font/woff2",
        _ => "text/plain; charset=utf-8",
    }
}
