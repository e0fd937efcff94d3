//! Secrets with no vendor's prefix, which are known by their place.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::credentials::{filled, wrong_results};
use super::fakes::{fill, token};
use super::{NOTHING, check, findings, places, project};

#[test]
fn nine_in_ten_generated_passwords_are_found_without_quotes() {
    let scratch = project();
    let formats = [
        "  password: {pw:16}\n",
        "  password: {pw:16} # rotated\r\n",
        "db.password = {pw:16}\n",
        "  - DB_PASSWORD={pw:16}\n",
        "  - \"DB_PASS={pw:16}\"\n",
        "Server=db;Password={pw:16};Encrypt=True\n",
    ];
    for (index, format) in formats.iter().enumerate() {
        scratch.write(format!("work/{index}"), fill(&format.repeat(200), 1));
    }
    scratch.commit("work", "Add", &[]);
    let found = findings(check(&scratch, &[]));
    for (index, format) in formats.iter().enumerate() {
        let count = found.iter().filter(|found| found["path"] == *index.to_string()).count();
        assert!((180..=200).contains(&count), "{count} of {format}");
    }
}

#[test]
fn passwords_are_found_by_their_place() {
    let assigned = [
        "DB_PW={b62:16}",
        "smtpPw = '{b62:16}'",
        "AZURE_PAT: {b36:52}",
        "psk=\"{b62:16}\"",
        "masterauth {b62:24}",
        "password {b62:16}",
        "password = 'Kestrel#{digit:2}84'",
        "wget --password=Kestrel#{digit:2}84 https://files.internal",
        "  encryptedData:\n    password: {b62:24}",
        "  encryptedData:\n    a: b\n  stringData:\n    token: {b62:200}",
        "secret_key: {b36:9}(&{b36:9}^{b36:9}",
        "CREATE LOGIN etl WITH PASSWORD = N'{b62:16}'",
    ];
    let commands = [
        "curl -u ci:{b62:16} https://api.internal",
        "curl -s \\\n  --user \"ci:{b62:8}&{b62:8}\" https://api.internal",
        "curl -sSu ci:'{b62:16}' https://api.internal",
        "curl -u {hex:32}: https://api.internal",
        "/usr/bin/mysqldump -uroot -p'Kestrel{digit:2}84' shop",
        "sh 'docker login -u ci -p {b62:16}'",
        "\"deploy\": \"docker login -p \\\"{b62:16}\\\"\"",
        "echo {b62:16} | docker login -u ci --password-stdin",
        "RUN echo 'root:{b62:16}' | chpasswd",
        "mysqladmin -u root password {b62:16}",
        "aws configure set aws_secret_access_key {b64:40}",
        "npm config set //registry.internal/:_authToken {b62:36}",
        "sshpass -p {b62:16} ssh host",
        "redis-cli -h cache -a {b62:16} ping",
        "mosquitto_pub -P {b62:16} -t a",
        "openssl pkcs12 -passin pass:Kestrel{digit:2}84",
        "keytool -list -storepass {b62:16}",
        "htpasswd -bc users ci {b62:16}",
        "smbclient //files/share -U ci%{b62:16}",
        "ConvertTo-SecureString \"{b62:16}\" -AsPlainText",
    ];
    let statements = [
        "alter user ci identified with caching_sha2_password by '{b62:16}';",
        "CREATE USER ci IDENTIFIED BY {b62:16};",
        "SET PASSWORD FOR 'ci'@'%' = PASSWORD('{b62:16}');",
        "smtp.login(user, \"{b62:16}\")",
        "get(url, auth=('ci', '{b62:16}'))",
        "DriverManager.getConnection(url,\n  \"ci\", \"{b62:16}\");",
    ];
    let connections = [
        "ci:{b62:16}@proxy.internal:7000",
        "dsn = \"ci:Kestrel{digit:2}84@tcp(10.0.0.2)/shop\"",
        "url=jdbc:oracle:thin:ci/{b62:16}@db.internal:1521:PROD",
        "DSN=ci:{b62:16}@db:5432/shop",
        "sqlplus ci/{b62:16}@PROD",
    ];
    let urls = [
        "https://s3.internal/a?X-Amz-Expires=604800&X-Amz-Signature={hex:64}",
        "<a href=\"https://cdn.internal/a?Expires=4102444800&amp;Signature={url:300}\">",
        "SharedAccessSignature sr=hub&sig={b62:43}%3D&se=4102444800",
        "https://shop.azurewebsites.net/api/import?code={url:54}==",
    ];
    let samples = [
        filled("assigned-secret", &assigned),
        filled("command-password", &commands),
        filled("statement-password", &statements),
        filled("connection-string", &connections),
        filled("signed-url", &urls),
    ];
    assert_eq!(wrong_results(&samples.concat()), NOTHING);
}

#[test]
fn code_references_examples_and_ciphertext_pass() {
    let harmless = [
        "password = decodeV2(args[1]).strip()",
        "password: Option<Base64Str>,",
        "password = $cfg->db2Pwd;",
        "password: cfg?.db2Key,",
        "password: !Ref Db2MasterKey",
        "password: *db2Credential",
        "password = 'P@ssw0rd!2'",
        "url_pat = r'^[a-z0-9]{2,8}/(?:v1|v2)$'",
        "curl -u \"$USER:$TOKEN\" https://api.internal",
        "curl -u admin:admin123 https://api.internal",
        "docker run --name mysql -p3306:3306 mysql:8",
        "docker run --name mongo -p 127.0.0.1:27017:27017/tcp mongo",
        "mysql -u root -p shop2024db",
        "docker login registry.internal && docker run -p {b62:16}",
        "openssl rsa -passin env:{B32:16}",
        "echo {b62:16} | sha256sum",
        "a commit is identified by {hex:40}",
        "CREATE USER ci IDENTIFIED BY PASSWORD '*{HEX:40}';",
        "client.login(ctx, \"{uuid}\")",
        "user:password@tcp(localhost:3306)/shop",
        "FROM node:20.1-Alpine3@sha256:{hex:64}",
        "mailto:{b62:16}@corp.internal",
        "https://s3.internal/a?X-Amz-Expires=300&X-Amz-Signature={hex:64}",
        "https://api.internal/commits?signature={hex:64}",
        "encryptedData:\n  password: AgB{b64:733}",
        "  encryptedData:\n    user: BAA{b64:200}\n\n    token: BAA{b64:200}",
        "key_token = \"[02-9AC-HJ-NP-Z]{58}\"",
        "password = f\"Kq7#{suffix}X9\"",
        "  api-key: AQA{b64:397}",
        "password: ENC[AES256_GCM,data:{b64:24},iv:{b64:43}=,tag:{b64:22}==,type:str]",
        "API_KEY=ENC[AES256_GCM,data:{b64:24},iv:{b64:43}=,tag:{b64:22}==,type:str]",
        "DB_PASSWORD=\"encrypted:B{b64:130}\"",
        "password: '{cipher}{hex:64}'",
        "\"password\": \"EJ[1:{b64:43}=:{b64:32}:{b64:28}]\"",
        "secret: vault:v1:{b64:60}",
        "db_password = \"AQICAH{b64:200}\"",
        "userPassword: {SSHA}{b64:32}",
    ];
    assert_eq!(wrong_results(&filled("", &harmless)), NOTHING);
}

#[test]
fn a_secret_in_base64_has_the_fingerprint_of_its_plain_form() {
    let scratch = project();
    let login = STANDARD.encode(format!("ci:{}", token(1)));
    let docker = STANDARD.encode(format!(r#"{{"auths":{{"registry":{{"x":"{login}"}}}}}}"#));
    let chosen = STANDARD.encode(fill("Kestrel{digit:2}\n", 1));
    let secret = format!("data:\n  config: {docker}\n  password: {chosen}\n");
    scratch.commit("work", "Add", &[("plain", &token(1)), ("secret.yaml", &secret)]);
    assert_eq!(places(check(&scratch, &[])), ["plain:1", "secret.yaml:2", "secret.yaml:3"]);
    let found = findings(check(&scratch, &[]).says("a credential in base 64 (github-pat"));
    assert_eq!(found[0]["fingerprint"], found[1]["fingerprint"]);
}

#[test]
fn a_file_that_is_only_a_secret_is_known_by_its_name() {
    let scratch = project();
    let key = fill("{hex:32}", 1);
    for (path, text) in [
        (".pgpass", fill("# Ours\nlocalhost:*:*:ci:postgres\ndb:5432:*:ci:{b62:16}\n", 1)),
        ("config/master.key", key.clone()),
        ("mongo-keyfile", fill("{b64:64}\r\n{b64:64}\r\n", 1)),
        ("secrets/db_password.txt", fill("\u{feff}{b62:20}\r\n", 1)),
        ("REVISION", key),
        ("docs/token.txt", "Ask for one.\n".to_owned()),
        ("public.key", fill("{b64:43}=", 1)),
        ("tls.key", fill("{hex:64}\nis the checksum", 1)),
    ] {
        scratch.write(format!("work/{path}"), text);
    }
    scratch.commit("work", "Add", &[]);
    let wanted =
        [".pgpass:3", "config/master.key:1", "mongo-keyfile:1", "secrets/db_password.txt:1"];
    assert_eq!(places(check(&scratch, &[])), wanted);
    scratch.git("work", &["mv", "config/master.key", "config/production.key"]);
    scratch.commit("work", "Move", &[]);
    assert_eq!(places(check(&scratch, &["HEAD"])), NOTHING);
}
