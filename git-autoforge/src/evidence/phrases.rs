//! Reviewers' fixed phrases. They are in one place because they change whenever a bot does.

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
        r"(?i)(?:^|[^a-z])(?:lgtm|looks good|ship it|good to (?:go|merge)|recommend (?:merging|approv)",
        r"|ready (?:to|for) merge|approved?(?:[.!*]|$)|all (?:clear|good)",
        r"|nothing (?:to (?:flag|report|add)|blocking|further)",
        r"|(?:no|(?:didn.t|did not) find any) ((?:[a-z-]+ ){0,2})",
        r"(?:findings|issues|concerns|problems|bugs|blockers))"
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
        r"(?i)things? to (?:fix|change|address)|changes requested|please (?:fix|address|change)",
        r"|(?:must|needs? to|has to|should) be (?:fixed|addressed|changed|resolved)"
    )
    .is_match(text)
}

/// Whether a person's remark also mentions something that is still wrong.
pub fn has_a_reservation(text: &str) -> bool {
    pattern!(r"(?i)\b(?:still|must|please|needs?|but|however|wrong|broken|missing)\b")
        .is_match(text)
}

/// Whether a comment asks a bot something, so that the bot's next one is an answer, not a review.
pub fn asks_a_question(text: &str) -> bool {
    pattern!(r"(?s)(?:^|\s)@[a-zA-Z].*\?").is_match(text)
        && !pattern!(r"(?i)review|\blook|\bcheck|issues|bugs|wrong|problems").is_match(text)
}

/// Codex's and Bugbot's result when a run found nothing.
pub fn is_all_clear(text: &str) -> bool {
    pattern!(
        r"(?i)didn.t find any major issues|did not find any major issues",
        r"|reviewed your changes and found no (?:new )?(?:issues|bugs)"
    )
    .is_match(text)
}

/// CodeRabbit's, which it writes into its summary even where it also posts nitpicks.
pub fn found_nothing_actionable(text: &str) -> bool {
    text.contains("No actionable comments were generated")
}

/// A bot's notice that it did not review.
pub fn is_notice(text: &str) -> bool {
    pattern!(
        r"(?i)(?:reached|exceeded|hit|used up) (?:your|their|its|the)[a-z0-9 -]{0,40}(?:limit|quota)",
        r"|(?:limit|quota) (?:has been |was |is )?(?:reached|exceeded|exhausted)|out of credits",
        r"|(?:unable to|n.t able to|not able to|could not|couldn.t|cannot) (?:review|run)",
        r"|reviews? (?:was |is )?(?:skipped|paused|failed)|skipping (?:the |this )?(?:code )?review",
        r"|rate.limited (?:by|under)|currently processing new changes|does not re-review",
        r"|encountered an error|to use codex here|trial (?:has )?(?:ended|expired)"
    )
    .is_match(&crate::model::text::clip(text, 400))
        && !asks_for_a_change(text)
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

/// How many inline comments a review says it has.
pub fn stated_count(body: &str) -> Option<usize> {
    let stated = pattern!(
        r"Actionable comments posted: ([0-9]+)|and generated ([0-9]+|no)(?: new)? comment",
        r"|Comments generated:\** ([0-9]+)|your changes[a-z ]* and found ([0-9]+) potential"
    );
    let count = stated.captures(body)?.iter().skip(1).flatten().next()?.as_str();
    Some(count.parse().unwrap_or(0))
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
