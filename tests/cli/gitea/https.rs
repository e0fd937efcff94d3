//! Whose certificates are trusted.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::{clone_of, set};
use crate::support::{Scratch, run};

/// Refuses each request, after passing its head on. Its certificate is `cert.pem`.
fn serve(scratch: &Scratch, listener: TcpListener) -> mpsc::Receiver<String> {
    let mut generate = scratch.command("", scratch.provide("gitea"));
    run(generate.args(["cert", "--host", "127.0.0.1", "--ecdsa-curve", "P256"]), "").expect(0);
    let certificate = CertificateDer::from_pem_file(scratch.path("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(scratch.path("key.pem")).unwrap();
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream =
                StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
            let _ = sender.send(lines.take_while(|line| !line.is_empty()).collect());
            let _ = stream.write_all(b"HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n");
        }
    });
    requests
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn the_token_is_sent_only_once_the_certificate_is_trusted() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut scratch = clone_of(&format!("https://{}/o/r.git", listener.local_addr().unwrap()));
    let requests = serve(&scratch, listener);
    set(&scratch, "--local", "kind", "gitea");
    scratch.set_env("GITEA_TOKEN", "plain-words");
    let status = |scratch: &Scratch| scratch.autoforge("work", &["status", "1"]).expect(4);
    let got_the_token = || requests.try_iter().any(|head| head.contains("token plain-words"));

    status(&scratch).says("certificate").says("set SSL_CERT_FILE");
    assert!(!got_the_token());
    scratch.set_env("SSL_CERT_FILE", scratch.path("cert.pem").to_str().unwrap());
    status(&scratch).says("the token is from GITEA_TOKEN");
    assert!(got_the_token());
}
