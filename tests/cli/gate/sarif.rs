//! `check --sarif`.

use serde_json::{Value, json};

use super::fakes::{fill, token};
use super::{check, findings, project};
use crate::support::{Scratch, run};

/// Findings in a file, a file's name and a message.
fn project_with_findings() -> Scratch {
    let scratch = project();
    let key = fill("-----BEGIN PRIVATE KEY-----\n{b64:64}\n-----END PRIVATE KEY-----", 1);
    let text = format!("\né😀 = '{}'\n{key}\n{}\n", token(1), token(1));
    let files = [("docs/a b#é.md", text.as_str()), (&token(2), "")];
    scratch.commit("work", &format!("Does not fix #3\n\n{}", token(3)), &files);
    scratch
}

fn sarif(scratch: &Scratch, args: &[&str], status: i32) -> Value {
    scratch.autoforge("work", &[&["check", "--sarif"], args].concat()).expect(status).json()
}

#[test]
fn results_have_what_code_scanning_requires_and_no_secret() {
    let scratch = project_with_findings();
    let document = sarif(&scratch, &[], 1);
    assert!(!document.to_string().contains("ghp_"));
    let (results, found) =
        (document["runs"][0]["results"].as_array().unwrap(), findings(check(&scratch, &[])));
    assert_eq!((results.len(), found.len()), (6, 6));
    let mut hashes = std::collections::HashSet::new();
    for (result, finding) in results.iter().zip(&found) {
        let rules = &document["runs"][0]["tool"]["driver"]["rules"];
        let rule = &rules[result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!((&rule["id"], &result["ruleId"]), (&finding["rule"], &finding["rule"]));
        for part in
            [&rule["shortDescription"], &rule["fullDescription"], &rule["help"], &result["message"]]
        {
            assert!(!part["text"].as_str().unwrap().is_empty());
        }
        let hash = result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap();
        assert!(hash.starts_with(finding["fingerprint"].as_str().unwrap()) && hashes.insert(hash));
    }
    let place = |index: usize| &results[index]["locations"][0]["physicalLocation"];
    assert_eq!(place(3)["artifactLocation"]["uri"], "docs/a%20b%23%C3%A9.md");
    let region = |[a, b, c, d]: [u32; 4]| json!({"startLine": a, "startColumn": b, "endLine": c, "endColumn": d});
    assert_eq!(place(3)["region"], region([2, 8, 2, 48]));
    assert_eq!(place(4)["region"], region([3, 1, 5, 26]));
    scratch.autoforge("work", &["check", "--sarif", "--json"]).expect(2);
}

#[test]
#[ignore = "needs node and the SARIF schema; run scripts/test"]
fn every_kind_of_document_fits_the_published_schema() {
    const VALIDATE: &str = "
        const ajv = new (require('ajv'))({ schemaId: 'id', format: 'full' });
        ajv.addMetaSchema(require('ajv/lib/refs/json-schema-draft-04.json'));
        const schema = require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
        const documents = JSON.parse(require('fs').readFileSync(0));
        console.log(JSON.stringify(documents.map((it) => ajv.validate(schema, it) || ajv.errorsText())));";

    let scratch = project_with_findings();
    scratch.write("work/my text.md", "@octo fixes #1\n<!-- ai-x");
    let (clean, full) = (sarif(&scratch, &["origin/main"], 0), sarif(&scratch, &[], 1));
    assert_eq!(clean["runs"][0]["results"], json!([]));
    let text = sarif(&scratch, &["--text", "my text.md"], 1);
    // To show that the validator can fail.
    let mut wrong = full.clone();
    wrong["runs"][0]["results"][0]["level"] = "fatal".into();

    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/share/sarif");
    let mut node = scratch.command(folder, scratch.provide("node"));
    let documents = json!([clean, full, text, wrong]).to_string();
    let verdicts = run(node.args(["--eval", VALIDATE]), documents).expect(0).json();
    assert_eq!(verdicts.as_array().unwrap()[..3], [true; 3]);
    assert!(verdicts[3].as_str().unwrap().contains("level"));
}
