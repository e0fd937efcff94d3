//! The phrases that reviewers have in common. Those of one bot are in its row of the table.

use super::labels;
use crate::model::text::clip;

/// Whether the whole text is a way to say "none".
pub fn is_nothing(text: &str) -> bool {
    pattern!(
        r"(?i)^[^a-z0-9]*(?:none|n/a|nothing|clean|lgtm|approved|looks good(?: to me)?",
        r"|no (?:[a-z]+ ){0,2}(?:findings|issues|comments|concerns|problems|bugs))",
        r"(?: found| identified| noted| this round)?[.!*_) ]*$"
    )
    .is_match(text.trim())
}

/// Whether free prose says that the whole change is fine, without a condition.
pub fn approves(text: &str) -> bool {
    let approval = pattern!(
        r"(?i)(?:^|[^a-z])(?:lgtm|looks? (?:good|great)|ship it|good to (?:go|merge)|recommend (?:merging|approv)",
        r"|ready (?:to|for) merge|approved?(?:[.!*]| [—–-] |(?m:$))|all (?:clear|good)",
        r"|approval recommended|safe to merge|no (?:\w+ ){0,2}(?:feedback|comments|suggestions)(?: to|[.!])",
        r"|nothing (?:to (?:flag|report|add)|blocking|further)",
        r"|(?:no|(?:didn.t|did not) find any) ((?:[a-z-]+ ){0,2})",
        r"(?:findings|issues|concerns|problems|bugs|blockers|defects))"
    );
    let hedge = pattern!(
        r"(?i)(?:^|[^a-z])(?:not|cannot|never|before|until|otherwise|everything else|the rest)\b|n['’]t\b"
    );
    let caveat = pattern!(r"(?i)(?:^|[^a-z])(?:but|however|except|once|apart from|other than)[ ,]");
    let holds = |found: regex::Captures<'_>| {
        let whole = found.get_match();
        let sentence = text[..whole.start()].rsplit(['.', '!', '?', '\n']).next();
        !hedge.is_match(sentence.unwrap_or_default())
            && !found.get(1).is_some_and(|kind| names_an_aspect(kind.as_str()))
            && !caveat.is_match(text[whole.end()..].lines().next().unwrap_or_default())
    };
    approval.captures_iter(text).any(holds) && !asks_for_a_change(text)
}

/// Whether it names one aspect, such as security. Approving that does not approve the change.
pub fn names_an_aspect(text: &str) -> bool {
    pattern!(
        r"(?i)security|performance|\btest|documentation|style|compatib|accessib|error handling"
    )
    .is_match(text)
}

pub fn asks_for_a_change(text: &str) -> bool {
    pattern!(
        r"(?i)things? to (?:fix|change|address)|(\bno )?changes requested|please (?:fix|address|change)",
        r"|(?:must|needs? to|has to|should) be (?:fixed|addressed|changed|resolved)"
    )
    .captures_iter(text)
    .any(|found| found.get(1).is_none())
}

/// Whether a person's remark also mentions something that is still wrong.
pub fn has_a_reservation(text: &str) -> bool {
    pattern!(r"(?i)\b(?:still|must|please|needs?|but|however|wrong|broken|missing)\b")
        .is_match(text)
}

/// Whether a review's text says no more than that it has threads, as in "Thanks! Comments inline."
pub fn only_points_at_threads(text: &str) -> bool {
    let word = pattern!(
        r"(?i)^(?:a|above|added|address|again|all|almost|and|another|are|at|attached|below|but|close",
        r"|comments?|couple|details|diff|feedback|few|fix|for|good|great|had|have|here|i|in|inline|is|it",
        r"|just|last|leaving|left|lgtm|line|looking|looks?|made|minor|more|mostly|my|new|nice|nitpicks?",
        r"|nits?|notes?|of|on|one|only|otherwise|overall|pass|please|pr|ptal|questions?|remarks?|round",
        r"|s|see|several|small|some|suggestions?|take|thanks?|the|there|things?|this|thoughts|three|two",
        r"|updates?|ve|work|you|[0-9]+)$"
    );
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|it| !it.is_empty()).all(|it| word.is_match(it))
}

/// Whether its title says that it answers a review, as an author's report of fixes does.
pub fn answers_a_review(text: &str) -> bool {
    let title = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    pattern!(
        r"(?i)^>|respon(?:se|d)|repl(?:y|ies)|address|resol[uv]|\bfix(?:es|ed)\b|follow-?up|\bre:"
    )
    .is_match(title)
}

/// Whether a comment asks a bot something, so that the bot's next one is an answer, not a review.
pub fn asks_a_question(text: &str) -> bool {
    pattern!(r"(?s)(?:^|\s)@[a-zA-Z].*\?").is_match(text)
        && !pattern!(r"(?i)review|\blook|\bcheck|issues|bugs|wrong|problems").is_match(text)
}

/// Whether a heading or a label gives the verdict that the change is not ready.
pub fn has_negative_verdict(text: &str) -> bool {
    pattern!(
        r"(?im)^[^\p{L}\n]*(?:(?:verdict|status|recommendation|result|outcome|decision)[^\p{L}\n]+)?",
        r"(?:changes (?:are )?(?:recommended|requested|required|needed)|request(?:ing)? changes",
        r"|not (?:ready|approved|safe to merge)|needs (?:work|changes|revision)|do not merge)|^#+ .{0,20}verdict\W+(?:fail|reject)"
    )
    .is_match(text)
}

/// Whether a heading leaves the decision to a person, which is not evidence that all is well.
pub fn withholds_approval(text: &str) -> bool {
    pattern!(r"(?im)^#+ \W*(?:needs a closer look|human review)").is_match(text)
}

pub fn is_verdict(title: &str) -> bool {
    has_negative_verdict(title) || withholds_approval(title) || approves(title)
}

/// Whether running text says that the reviewer found something.
pub fn reports_problems(text: &str) -> bool {
    let report = pattern!(
        r"(?i)\b(?:I|we)(?:.ve| have| did)? (?:also )?(?:found|identified|noticed|spotted|left|added|included|provided",
        r"|made|have|recommend|suggest(?:ed)?) (?:a|an|one|two|three|some|several|[1-9])\b",
        r"|(?:feedback|review|comments) (?:\w+ )?(?:suggests?|focus(?:es)?|identifie[sd]|highlights?|points? out|includes?|recommends?)\b",
        r"|there (?:is|are) (?:a|an|one|two|some|several) (?:[\w-]+ ){0,4}(?:issue|bug|problem|concern|risk)",
        r"|(?:review|analysis) (?:found|identified) (?:a|an|one|two|three|some|several|[1-9])\b",
        r"|it is (?:recommended|suggested) (?:to|that)",
        // Before the last sentence, "must" often describes what the change enforces.
        r"|\bmust be [a-z]+ed\b[^.\n]{0,200}\.?\z",
        r"|(?:改善|修正|対応)が必要[なでだ]|提案を(?:いくつか|[0-9]|し|させ)|を(?:提案|推奨)します",
        r"|\bhowever,|cannot be (?:approved|merged)|blocks? (?:the )?merg"
    );
    report.is_match(text) || asks_for_a_change(text) || has_negative_verdict(text)
}

/// Whether a list item asks for something, as opposed to describing or praising.
pub fn suggests_a_change(text: &str) -> bool {
    pattern!(
        r"(?i)\b(?:should|consider|prefer|must|needs?|missing|lacks?|could|never|but|fails?)\b"
    )
    .is_match(text)
}

pub fn is_praise(text: &str) -> bool {
    pattern!(r"(?i)\b(?:correctly|properly|well|good|great|excellent|robust|solid|nice)\b")
        .is_match(text)
        && !suggests_a_change(text)
        && !pattern!(r"(?i)\bnot\b|n.t\b").is_match(text)
}

/// Whether it only praises, after a label. Some reviewers rate every remark, even a good one.
pub fn is_rated_praise(text: &str) -> bool {
    pattern!(
        r"(?i)\A\W*(?:minor|low|nit)\W+",
        r"(?:(?:good|great|excellent|nice) (?:use|separation|job|work)|(?:good|clean) implementation)\b"
    )
    .is_match(text)
        && !suggests_a_change(text)
        && !has_a_reservation(text)
        && !pattern!(r"(?i)\bnot\b|n.t\b|\bno longer\b|\bwould\b").is_match(text)
}

pub fn begins_with_none(text: &str) -> bool {
    pattern!(r"(?i)\A\W*(?:none\b|no (?:[a-z-]+ ){0,3}(?:issues|concerns|bugs|problems|findings|vulnerabilities))")
        .is_match(text)
        && !has_a_reservation(text)
}

/// A person's approval in a comment, and the commit that it names. "Concept ACK" is not one.
pub fn sign_off(text: &str) -> Option<Option<String>> {
    let sign_off = pattern!(
        r"(?i)\A\W*(?:(?:re-?|ut|t|cr|tested |code review )?ack|/?lgtm|approved|looks good(?: to me)?)\b",
        r"(?:[ `]+([0-9a-f]{7,64})\b|[^\p{L}\n]*(?:thanks\W*)?(?m:$))"
    );
    let found =
        sign_off.captures(text).filter(|_| !text.starts_with('>') && !has_a_reservation(text))?;
    Some(found.get(1).map(|commit| commit.as_str().to_lowercase()))
}

pub fn names_a_review(title: &str) -> bool {
    pattern!(
        r"(?i)\b(?:review|audit(?:or)?|verdict|revisi[oó]n|revisão|revue|ревью)\b|리뷰|レビュー|审查|審查|评审"
    )
    .is_match(title)
}

/// Whether one of its first lines is a title that calls it a review of the code.
pub fn has_review_title(text: &str) -> bool {
    let other_kind = pattern!(
        r"(?i)(?:dependency|npm|license|lighthouse|bundle|design) (?:review|audit)|review (?:bot|app|environment|checklist|request|reminder)|(?:ready for|needs) review"
    );
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).take(3);
    lines.any(|line| {
        let is_title = line.starts_with('#')
            || (line.len() < 80 && !line.ends_with('.') && !line.starts_with(['/', '@', '>', '|']));
        is_title && names_a_review(line) && !other_kind.is_match(line)
    }) || pattern!(r"(?im)^#+ .{0,20}\bverdict\b").is_match(text)
}

/// Whether it opens with a hidden marker that calls it a code review.
pub fn has_review_marker(body: &str) -> bool {
    pattern!(r"(?i)\A\s*<!--[^>]{0,60}\b(?:code|ai|pr)[ -]review\b").is_match(body)
}

/// Whether several findings have a severity and a line, which marks a review in any language.
pub fn rates_lines(text: &str) -> bool {
    let several = |has: fn(&str) -> bool| text.lines().filter(|line| has(line)).nth(1).is_some();
    several(|line| line.starts_with('#') && labels::severity(line).is_some())
        && several(labels::names_a_line)
}

/// Whether it opens as a report of a build, a deployment or a measurement.
pub fn is_build_report(text: &str) -> bool {
    let report = pattern!(
        r"(?i)\A[^\p{L}]*(?:[a-z0-9]+ ){0,2}(?:preview|deploy|staging|coverage|benchmark|bundle size|build (?:succe|fail|pass|re|st)",
        r"|test results?|tests? (?:passed|failed|report)|ci (?:passed|failed|re|st)|terraform|changeset)"
    );
    let first_line = text.lines().next().unwrap_or_default();
    first_line.len() < 60
        && report.is_match(first_line)
        && !has_review_title(text)
        && !reports_problems(text)
}

/// Whether a heading introduces a description of the change.
pub fn describes_the_change(title: &str) -> bool {
    pattern!(r"(?i)(?:summary|overview|changes)\W*$").is_match(title) && !names_a_review(title)
}

/// Whether a list item only says what was done at a place, as in "`a.rs:3` - Removed the flag".
pub fn describes_an_edit(text: &str) -> bool {
    pattern!(r"\A\S+ [-–—] (?:Added|Removed|Renamed|Replaced|Moved|Updated) ").is_match(text)
        && labels::severity(text).is_none()
        && !suggests_a_change(text)
        && !has_a_reservation(text)
}

/// A bot's notice that it did not review.
pub fn is_notice(text: &str) -> bool {
    pattern!(
        r"(?i)(?:reached|exceeded|hit|used up) (?:your|their|its|the)[a-z0-9 -]{0,40}(?:limit|quota)",
        r"|(?:limit|quota) (?:has been |was |is )?(?:reached|exceeded|exhausted)|out of credits",
        r"|(?:unable to|n.t able to|not able to|could not|couldn.t|cannot) (?:review|run)",
        r"|reviews? (?:was |is )?(?:skipped|paused|failed)|skipping (?:the |this )?(?:code )?review",
        r"|rate.limited (?:by|under)|currently processing new changes|does not re-review",
        r"|encountered an error|to use codex here|trial (?:has )?(?:ended|expire[sd])",
        r"|reviews are (?:paused|disabled)|too (?:many files|large to review)|failed to (?:generate|review)",
        r"|review (?:triggered|started|requested)|is (?:reviewing|running)|finished reviewing|review completed\.\z",
        r"|welcome to|your first (?:pull request|contribution)"
    )
    .is_match(&clip(text, 400))
        && !asks_for_a_change(text)
}

/// A short report that the reviewer itself failed. Its warning marks and advice are not about the
/// change. "Audit failed" is not one, because that is also a verdict.
pub fn reports_own_failure(text: &str) -> bool {
    let failure = pattern!(
        r"(?i)\A[^\p{L}]*(?:(?:warning|error)\W+)?(?:(?:\w+ )?(?:auditor|reviewer|review (?:bot|agent|job)) ",
        r"(?:(?:critical|fatal|internal) )?(?:failure|error|crashed|timed out)[*_]*(?:[:.!]|$)",
        r"|(?:cannot|could not|failed to|unable to) (?:run|start|complete) (?:the |this )?(?:code )?(?:review|audit|autofix)[*_]*(?:[:.!]|$))"
    );
    let opening = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    text.len() < 800
        && opening.is_some_and(|line| failure.is_match(line))
        // A reviewer that failed halfway may still list what it had found.
        && labels::location(text).is_none()
        && !pattern!(r"(?m)^ *(?:[-*]|[0-9]+\.) ").is_match(text)
        && !reports_problems(text)
}

/// A comment that its author is still writing, or gave up on.
pub fn is_unfinished(body: &str) -> bool {
    let first_line = body.trim_start().lines().next().unwrap_or_default();
    let unfinished = pattern!(
        r"(?i)^[^a-z]*claude (?:code )?(?:is )?(?:working|reviewing|encountered an error)",
        r"|^[^a-z]*(?:[a-z]+ ){0,3}in progress|^[^a-z]*(?:reviewing|working)[a-z ]{0,30}(?:…|\.\.\.)"
    );
    // claude-code-action shows a spinner, an image 14 pixels wide, until it has finished.
    let spinner = pattern!(r#"<img [^>]*width="14(?:px)?""#);
    unfinished.is_match(first_line)
        || (spinner.is_match(body) && !first_line.contains("Claude finished"))
}

/// An agent's report of work it did, or a command to a bot, from a login that also reviews.
pub fn is_not_a_review(text: &str) -> bool {
    let report = pattern!(
        r"(?i)\A[^a-z@/]*(?:i(?:.ve| have)? )?(?:addressed|applied|implemented|fixed|pushed) ",
        r"(since|from|issues|findings)?|\n- \[x\] (?:commit and push|push (?:the )?(?:changes|fix))",
        r"|\A[^a-z]*# (?:fixing|addressing|applying|implementing) ",
        r"|\A(?:[@/][a-z-]+|bugbot)(?: [^\n]{0,60})?\z"
    );
    // A second review may start with "Fixed since the last round".
    report.captures(text).is_some_and(|found| found.get(1).is_none())
}

/// The workflow run that wrote a version of a comment.
pub fn job(body: &str) -> Option<&str> {
    let link = pattern!(r"\[View job[a-z ]*\]\([^)]*/runs/([0-9]+)");
    Some(link.captures(body)?.get(1)?.as_str())
}

/// The commit, perhaps abbreviated, that a text says it reviewed.
pub fn reviewed_commit(body: &str) -> Option<String> {
    let named = pattern!(
        r"(?i)(?:reviewed (?:commit|head)|bugbot[^\n]{0,40} for commit|between [0-9a-f]{40} and)",
        r"[:*` \[]+([0-9a-f]{7,64})"
    );
    Some(named.captures(body)?[1].to_lowercase())
}

/// How many findings the opening of a review says it has.
pub fn stated_count(text: &str) -> Option<usize> {
    let stated = pattern!(
        r"(?i)\bfound \**([0-9]+)\** (?:new |potential )*(?:issue|bug|problem|finding)",
        r"|\b([0-9]+) (?:(?:new |potential )*(?:issue|bug)s? found|open finding)|\bfindings:\** ([0-9]+)"
    );
    labels::count(stated, &clip(text, 600))
}

/// The title of a fold or heading that holds what was fixed or said before, or a bot's settings.
pub fn is_past_or_help(title: &str) -> bool {
    pattern!(
        r"(?i)^[^\p{L}]*(?:(?:resolved|fixed|addressed)(?: since [a-z ]+| issues| findings)?|outdated[a-z ]*",
        r"|previous review[a-z ]*|options|tips and commands|files reviewed[a-z0-9 ()]*)(?: \([0-9]+\))?\W*$"
    )
    .is_match(title)
}

/// The title of a folded part that holds a bot's logs, settings, advertising or prompts.
pub fn is_boilerplate_fold(summary: &str) -> bool {
    pattern!(
        r"(?i)^[^a-z]*(?:(?:[a-z]+ ){0,2}prompt(?: |$)|fix all issues|analysis chain|about codex",
        r"|committable suggestion|tools$|tips$|share$|commits$|autofix|finishing touches|poem",
        r"|(?:recent )?review info|(?:run )?configuration|files (?:selected|ignored|skipped|with no)",
        r"|additional context used|learnings|context from checks|code graph analysis",
        r"|show a summary per file|file summaries|how can i resolve|how do rate limits)"
    )
    .is_match(summary)
}

/// A line that a bot writes into every review.
pub fn is_boilerplate_line(line: &str) -> bool {
    pattern!(
        r"(?i)^[^a-z]*(?:actionable comments posted|useful\? react with|codex review$",
        r"|here are some automated review suggestions|reviewed commit:|claude finished ",
        r"|some comments are outside the diff|(?:caution|warning|note|tip|important)\]$",
        r"|copilot reviewed [0-9]+ out of|copilot uses ai|add copilot custom instructions",
        r"|(?:files reviewed|comments generated|review effort level):",
        r"|(?:cursor )?bugbot (?:has reviewed|autofix is)|(?:reviewed|written) by \[?cursor bugbot",
        r"|comment `@cursor review`|was this report helpful|fix in (?:cursor|web)",
        r"|generated with \[claude code|if this code review was useful|fix this →)"
    )
    .is_match(line)
}

/// CodeRabbit's row of labels, such as `_⚠️ Potential issue_ | _🟠 Major_`.
pub fn is_label_row(line: &str) -> bool {
    let row = pattern!(
        r"^(?:_[^\x00-\x7f][^_]{2,40}_|_[^_]{2,40}_(?: \| _[^_]{2,40}_)+",
        r"|\*\*[^*]{2,40}\*\*(?: · \*\*[^*]{2,40}\*\*)+) *$"
    );
    row.is_match(line)
}

/// A check box that makes a bot do something.
pub fn is_button(item: &str) -> bool {
    pattern!(r"(?i)\A\W*(?:more|update|apply)[\W_]*\z").is_match(item)
}
