//! What counts as a credential, and how one is exempted.

use super::fakes::{fill, templates, token};
use super::{NOTHING, check, findings, places, project, rules};

/// Commits each sample as a file, and returns those whose findings are not exactly its rule.
pub fn wrong_results(samples: &[(&str, String)]) -> Vec<String> {
    let scratch = project();
    for (index, (_, text)) in samples.iter().enumerate() {
        scratch.write(format!("work/{index}"), format!("first line\n{text}\n"));
    }
    scratch.commit("work", "Add samples", &[]);
    let found = findings(check(&scratch, &[]));
    let compare = |(index, (rule, text)): (usize, &(&str, String))| {
        let in_file = found.iter().filter(|found| found["path"] == *index.to_string());
        let got: Vec<_> = in_file.map(|found| found["rule"].as_str().unwrap()).collect();
        (got.join(" ") != *rule).then(|| format!("{text}: wanted {rule:?}, got {got:?}"))
    };
    samples.iter().enumerate().filter_map(compare).collect()
}

pub fn filled<'a>(rule: &'a str, templates: &[&str]) -> Vec<(&'a str, String)> {
    templates.iter().zip(1..).map(|(template, seed)| (rule, fill(template, seed))).collect()
}

#[test]
fn every_type_is_found_under_its_own_name() {
    assert!(templates().len() >= 100);
    let mut samples = Vec::new();
    for (seed, (rule, template)) in (0..).step_by(3).zip(templates()) {
        samples.push((rule, fill(template, seed)));
        samples.push((rule, format!("call(\"{}\");", fill(template, seed + 1))));
        samples.push((rule, format!("see {} for more", fill(template, seed + 2))));
    }
    assert_eq!(wrong_results(&samples), NOTHING);
}

#[test]
fn a_wrong_checksum_is_not_a_credential() {
    let checked = templates().into_iter().filter(|(_, template)| template.contains("{sum:"));
    let corrupt = |(_, template)| {
        let mut text = fill(template, 1);
        let at = text.len() - 12;
        text.replace_range(at..=at, if &text[at..=at] == "7" { "8" } else { "7" });
        ("", format!("token = \"{text}\""))
    };
    assert_eq!(wrong_results(&checked.map(corrupt).collect::<Vec<_>>()), NOTHING);
}

#[test]
fn secrets_are_found_however_they_are_written() {
    let assigned = [
        "API_KEY={b62:32}",
        "export DB_PASSWORD='{b62:7}!{b62:6}'",
        "  \"accessToken\": \"{url:40}\",",
        "secret_key_base: {hex:128}",
        "const SIGNING_KEY: &str = \"{b64:43}=\";",
        "var apiKey string = `{b36:30}`",
        "authToken := \"{hex:40}\"",
        "'password' => '{b62:16}',",
        "<password>{b62:18}</password>",
        "<add key=\"ApiKey\" value=\"{b62:30}\"/>",
        "os.environ[\"APP_SECRET\"] = \"{b62:30}\"",
        "setenv(\"SERVICE_TOKEN\", \"{b62:30}\")",
        "deploy --api-key {b62:30} --fast",
        "GET /v1/items?access_token={b62:30}&page=2",
        "{\\\"client_secret\\\": \\\"{b62:30}\\\"}",
        "//registry.internal/:_authToken={b62:36}",
        "X-Api-Key: {uuid}",
        "ENV DEPLOY_TOKEN {b62:30}",
        "#define API_SECRET \"{b62:30}\"",
        "STORAGE_KEY={b62:32}",
        "REDIS_CACHE_PASSWORD={b62:32}",
        "GPG_PASSPHRASE={b62:32}",
        "NEXT_AUTH_SECRET={b64:43}=",
        "PAGE_ACCESS_TOKEN={b62:60}",
        "$dbpass = \"{b62:20}\";",
        "const API_SECRET_KEY =\n  \"{b62:64}\";",
        "API_SECRET = (\r\n    '{b62:64}'\r\n)",
        "api_token: >-\n  {b62:64}",
        "- name: API_TOKEN\n  value: \"{b62:32}\"",
        "{\"name\": \"DB_PASSWORD\", \"value\": \"{b62:24}\"}",
        "variable \"db_password\" {\n  type = string\n  default = \"{b62:24}\"\n}",
        "var jwtSecret = []byte(\"{b62:32}\")",
        "static const char api_key[] = \"{b62:32}\";",
        "source.setPassword(\"{b62:24}\");",
        "API_KEY = \"\"\"{b62:32}\"\"\"",
        "key = process.env.API_KEY || \"{b62:32}\";",
        "<string name=\"api_secret\">{b62:32}</string>",
        "<key>API_SECRET</key>\n\t<string>{b62:32}</string>",
        "storePassword \"{b62:24}\"",
        "CREATE USER app WITH PASSWORD '{b62:24}';",
        "machine api.internal login ci password {b62:24}",
        "APP_KEY=base64:{b64:43}=",
        "//registry.internal/:_authToken={uuid}",
        "\"refresh_token\": \"{url:3000}\"",
        "SECRET_KEY={b36:3}&({b36:20})*{b36:20}",
        "password = \"*{b62:9}$({b62:4}!{b62:5}\"",
        "define('AUTH_KEY', '{b62:20} {b62:20}`{b62:22}');",
    ];
    let keys = [
        "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{b64:64}\n{b64:64}\n",
        "\"private_key\": \"-----BEGIN PRIVATE KEY-----\\n{b64:64}\\n{b64:64}\\n\"",
        "key: |\r\n  -----BEGIN OPENSSH PRIVATE KEY-----\r\n  {b64:70}\r\n  {b64:70}\r\n",
        "\"-----BEGIN EC PRIVATE KEY-----\\n\" +\n\t\"{b64:64}\\n\" +\n",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n{b64:64}\n{b64:64}\n",
        "Private-Lines: 2\n{b64:64}\n{b64:64}\nPrivate-MAC: {hex:40}",
        "tls.key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQp{b64:300}",
        concat!("LS0tLS1CRUdJTiBSU0Eg", "UFJJVkFURSBLRVktLS0tLQp{b64:33}\n{b64:76}\n{b64:60}"),
        "\"-----BEGIN PRIVATE KEY-----\\n{b62:30}\\/{b62:33}\\n-----END PRIVATE KEY-----\"",
    ];
    let headers = [
        "curl -H 'Authorization: token {hex:40}'",
        "headers = {\"Authorization\": \"Bearer {url:32}\"}",
        concat!("Authorization: Basic ", "YmlsbGluZzp", "rN1F4OXZaMm1QNHc="),
    ];
    let urls = [
        "https://{hex:40}:x-oauth-basic@git.internal/x",
        "https://{hex:40}@git.internal/x",
        "redis://:{b62:16}@cache:6379",
        "https://ci:Tr0ub%40dor{digit:2}@git.internal/x",
    ];
    let escaped = ["\"one\\nAKIA{B32:16}\"", "id%3DAKIA{B32:16}", "\x1b[32mAKIA{B32:16}\x1b[0m"];
    let samples = [
        filled("assigned-secret", &assigned),
        filled("private-key", &keys),
        filled("authorization-header", &headers),
        filled("url-password", &urls),
        filled("aws-access-key-id", &escaped),
    ];
    assert_eq!(wrong_results(&samples.concat()), NOTHING);
}

#[test]
fn placeholders_examples_hashes_and_ids_pass() {
    let harmless = [
        "AKIAIOSFODNN7EXAMPLE",
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        "GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "glpat-0123456789abcdefghij",
        "sk_test_4eC39HqLyjWDarjtT1zdp7dc",
        "api_key = \"YOUR_API_KEY_GOES_HERE\"",
        "password: ${DATABASE_PASSWORD_2}",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "password = \"correct-horse-battery\"",
        "token = lexer.nextToken2(input)",
        "apiKey = config.Auth0ManagementApiKey",
        "secret := base64EncodedV2Payload",
        "postgres://user:password@localhost/db",
        "https://user:$PASSWORD@git.internal/x",
        "f\"https://ci:v2-{phrase}@git.internal/x\"",
        "amqp://guest:guest@rabbit:5672",
        "https://registry.internal:8443/@scope/name",
        "Authorization: Bearer <token>",
        "Authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==",
        "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\nsum: {hex:64}",
        "-----BEGIN PUBLIC KEY-----\n{b64:64}\n{b64:64}\n-----END PUBLIC KEY-----",
        "\"integrity\": \"sha512-{b64:86}==\"",
        "golang.org/x/oauth2 v0.1.0 h1:{b64:43}=",
        "\"js-tokens\": \"sha512-{b64:86}==\"",
        "\"node_modules/jsonwebtoken\": \"{hex:64}\"",
        "\"src/auth/token.rs\": \"{hex:64}\"",
        "checksum = \"{hex:64}\"",
        "token_sha256 = \"{hex:64}\"",
        "password_hash: $2b$12${b62:53}",
        "secret_id = \"{uuid}\"",
        "request_token: {uuid}",
        "nextPageToken: \"{b62:40}\"",
        "cache-key: build-{hex:40}",
        "const STATUS_PWD_TOO_LONG: NTSTATUS = 0xC000027A_u32;",
        "token_expiry: \"2031-04-17T09:26:53Z\"",
        "PublicKeyToken={hex:16}",
        "https://registry.internal:8443?email=ci@corp.internal",
        "https://{hex:32}@o1.ingest.sentry.io/2",
        "amqp://rabbit:rabbit123@rabbitmq",
        "mongodb://reader:D1fficultP%40ssw0rd@db.internal",
        "secret: k8s-tls-v2-prod-eu1",
        "password = self.db2_cfg.pw_v2",
        "PWD=/tmp/tmp.{b62:10}",
        "API_TOKEN=$(vault_read_v2_k8s)",
        "csrf_token: {b62:40}",
        "password_change_id: {b62:40}",
        "checkToken(\"{b62:40}\")",
        "public_key = \"{b64:43}=\"",
        "uses: actions/create-github-app-token@{hex:40}",
    ];
    assert_eq!(wrong_results(&filled("", &harmless)), NOTHING);
}

#[test]
fn a_finding_says_how_to_fix_and_exempt_it_and_hides_the_secret() {
    let (scratch, secret) = (project(), token(1));
    let commit = scratch.commit("work", "Add", &[("app.py", &format!("\nx = '{secret}'\n"))]);
    let report = check(&scratch, &[]);
    assert_eq!(report.json()["commits"], 1);
    assert!(!report.stdout.contains(&secret[8..]));
    let found = findings(report).remove(0);
    assert_eq!((&found["kind"], &found["commit"]), (&"secret".into(), &commit.into()));

    let shown = scratch.autoforge("work", &["check"]).expect(1).says("app.py:2").says("fix:");
    let shown = shown.says(&format!("add {} to gate.allow", found["fingerprint"]));
    assert!(!shown.stdout.contains(&secret[8..]));
}

#[test]
fn a_fingerprint_survives_a_squash_and_exempts_only_its_secret() {
    let scratch = project();
    scratch.commit("work", "Add", &[("a", &token(1))]);
    let fingerprint = findings(check(&scratch, &[])).remove(0)["fingerprint"].clone();
    scratch.git("work", &["reset", "--soft", "origin/main"]);
    let settings = format!("[gate]\nallow = [{fingerprint}]\n");
    let moved = format!("\n\n{}\n{}\n", token(1), token(2));
    scratch.commit("work", "Squashed", &[("a", &moved), (".autoforge.toml", &settings)]);
    assert_eq!(places(check(&scratch, &[])), ["a:4"]);
}

#[test]
fn paths_and_marked_lines_are_exempt() {
    let scratch = project();
    let marks = ["autoforge:allow", "gitleaks:allow", "pragma: allowlist secret"];
    let marked = marks.map(|mark| format!("{} # {mark}\n", token(1))).concat() + &token(2);
    let settings = "[gate]\nallow-paths = ['fixtures/', '*.snap', 'docs/*.md']\n";
    for path in ["t/fixtures/a/b", "t/x.snap", "docs/a.md", "docs/deep/a.md"] {
        scratch.write(format!("work/{path}"), token(3));
    }
    scratch.write("work/cr", marked.replace('\n', "\r"));
    scratch.commit("work", "Add", &[("marked", &marked), (".autoforge.toml", settings)]);
    assert_eq!(places(check(&scratch, &[])), ["cr:1", "docs/deep/a.md:1", "marked:4"]);
}

#[test]
fn a_mark_on_the_line_above_exempts_one_line() {
    let scratch = project();
    let marks = ["autoforge:allow-next-line", "pragma: allowlist nextline secret"];
    let marked = marks.map(|mark| format!("# {mark}\nci={}\n", token(1))).concat() + &token(2);
    scratch.commit("work", "Add", &[("app.properties", &marked)]);
    assert_eq!(places(check(&scratch, &[])), ["app.properties:5"]);
}

#[test]
fn a_team_adds_its_own_patterns() {
    let scratch = project();
    scratch.commit("work", "Add", &[("a", "badge ACME-1234\n")]);
    assert_eq!(rules(check(&scratch, &[])), NOTHING);
    scratch.git("work", &["config", "autoforge.gate.rules", r"ACME-\d{4}"]);
    assert_eq!(rules(check(&scratch, &[])), ["custom-1"]);

    scratch.git("work", &["config", "--add", "autoforge.gate.rules", "("]);
    check(&scratch, &[]).expect(2).says("gate.rules: pattern 2 is not valid");
    scratch.git("work", &["config", "--unset-all", "autoforge.gate.rules"]);
    scratch.git("work", &["config", "autoforge.gate.allow-paths", "a["]);
    check(&scratch, &[]).expect(2).says("gate.allow-paths");
    scratch.git("work", &["config", "autoforge.gate.allow-paths", "!a"]);
    check(&scratch, &[]).expect(2).says("which is not supported");
}
