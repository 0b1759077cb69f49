# The words and paths that triage goes by. docs/triage.md says how to overlay them.
#
# A phrase matches whole words in any case, number or tense. ^ ties it to the start of a
# sentence, a|b gives alternatives, * stands for up to three words, 0 for any number, and
# "file" for any path. "doesn't" is read as "does not", and "[bug]" as "bug :".
# A comma separates entries.

# strong decides a type nearly alone, words adds to it, weak needs a second signal, and against
# takes away. fields are the headings of an issue form, and labels its outright choice of a type:
# both count in a body as much as in a title.
types:
  security:
    strong: >
      vulnerability, vulnerable, vuln, cve, ghsa, cwe, xss, csrf, xsrf, ssrf, xxe, rce, redos, idor, sqli, clickjacking,
      sql|shell|command|code|header|template|ldap|html|script|object|prompt|argument|crlf|log|xpath|nosql injection, cross site,
      path|directory traversal, privilege escalation, remote|arbitrary code|command, arbitrary file, prototype pollution, denial of service,
      open redirect, timing attack, session fixation|hijacking, request smuggling|forgery, account takeover,
      auth|authentication|authorization|acl|sandbox|security|permission bypass, bypass * auth|authentication|authorization|login,
      information|data disclosure|exposure, security fix|issue|hole|flaw|bug|advisory|release|patch|problem|risk|update, ^security :,
      leak|expose|hardcoded|rotate|revoke * secret|credential|password, leak|expose|hardcoded|rotate|revoke * api|private key,
      secret|credential|password * leak|exposed|plaintext|cleartext, hash|encrypt * password, password * plain|clear text,
      ^add|implement|require|enforce|introduce|build * authentication|authorization|auth|oauth|oauth2|sso|2fa|mfa|encryption|rbac|login, ^encrypt,
      backdoor, code|command execution, specially crafted, improper * validation|access|handling|authorization|neutralization,
      ^add|implement * password reset, ^fix|prevent|patch * injection, injection vulnerability|attack|in|via,
      ^potential|possible * execution|injection|disclosure|leak|bypass, brute force,
      access|validation|restriction|protection|policy|filter|signature|verification bypass, local|remote file inclusion, external entity,
      entity expansion, mass assignment, padding oracle, cache poisoning, response splitting, man in the middle, mitm, side channel, zip slip,
      sandbox escape, user|username|account enumeration, insecure|unsafe * deserialization|unserialize|random|default|upload, timing safe|leak,
      constant time, sensitive data|information|info, security vulnerability|concern|reason|hardening|bulletin,
      authentication|authorization|permission check * missing, missing * authentication|authorization, secret|credential leak, zipslip,
      dns rebinding, dependency confusion, subdomain takeover, crlf, ssti, lfi, sensitive * leak|exposed|logged|disclosed,
      weak * hash|cipher|password|key|random|encryption|algorithm, mask|redact|hide|obfuscate * password|secret|credential,
      security check|header|context|audit|improvement|enhancement|measure|restriction|scan, ^improve|harden|tighten * security,
      unauthorized|unauthenticated access|user, password|secret|credential * logged|visible|readable|unencrypted,
      authentication|authorization|access * not checked|enforced|required, allow * attacker, ^sec|cve :,
      ^add|fix|implement * authentication|authorization|permission|password|jwt check|validation|hashing
    words: >
      session|access|refresh|bearer|reset token,
      security, authentication|auth|authenticate|authn, authorization|authorisation|authz, credential, secret, encryption|encrypt|decrypt, password,
      injection, exploit, attack|attacker, malicious, insecure, unauthorized|unauthenticated|unauthorised, sanitize|sanitise|sanitization,
      oauth|oauth2|jwt|saml|2fa|mfa, access control, sensitive, spoof, untrusted, buffer|heap overflow, use after free, privilege, dos,
      api|private key, without logging|signing in, other user * data|account|note|order, breach, disclosure, deserialization|unserialize, ^secure,
      crafted, arbitrary, improper, unvalidated|unrestricted|uncontrolled|unencrypted, exposure, compromise, exhaustion, integer overflow,
      out of bounds read|write, memory corruption, ownership check, world readable|writable, not validate|restrict|enforce, can|may lead to,
      non admin, clear|plain text, bypass, escalation, forgery|forge, tamper, impersonate|impersonation, hijack, traversal,
      cipher|cryptographic|entropy, advisory, unescaped|unsanitized, information leak|leakage, user input, remote attacker, symlink attack,
      ssl|tls|certificate verification|validation, httponly|samesite|hsts, permission check, kerberos|keytab|kerberize|kdc|spnego|krb5|kinit,
      keystore|truststore, secure|secured cluster|mode|connection|flag|cookie, ^enable|disable * security|ssl|https, two way ssl, ldap, sudo|setuid,
      non root, escape * html|output|input|name|value|character, html escape, ^escape|restrict|harden, unbounded,
      excessive * memory|allocation|permission, default|file|incorrect|wrong permission, master key, md5|sha1,
      fail to validate|restrict|verify|enforce|sanitize, missing|insufficient|lack * validation|check|verification, object injection|instantiation,
      phishing, allowlist|whitelist|blacklist, timing attack|leak|oracle
    weak: >
      token, session, sso, harden, insufficient, symlink, sandbox, login, permission, cookie, tls|ssl, certificate, leak, escape, potential, prevent,
      unsafe, expire, signature, expose, cors, csp, https, principal, admin, role, validate|validation, verify, restrict, access, protect|protection,
      safe, random, hash, trust, overflow, critical, secure, redirect, private, malformed|unsigned
    fields: cvss, proof of concept, attack vector
    labels: >
      vulnerability type
    against: >
      dependency injection, token count|usage|limit|budget, count * token, lexer|tokenizer|parser, design token, case sensitive, secret santa,
      typo|spelling, tmux, ^add|write|create * tests
    paths: >
      Auth/, Security/, auth, auth[!o]*, *[-_.]auth, *[-_.]auth[!o]*, *oauth*, *authoriz*, *authoris*, *authentic*,
      *secret, *secret[!a]*, *credential*, *.env*
  infrastructure:
    strong: >
      ci, cicd, github|gh action|workflow, ^ci|build|chore :, continuous integration|delivery|deployment, jenkins|circleci|travis|buildkite,
      release|build|deploy|deployment|nightly pipeline|workflow|job, git|commit|push hook, ^deploy, ^dockerize|dockerise|containerize|containerise,
      ^add|create|write|set|setup|provision * terraform|kubernetes|k8s|docker|ansible
    words: >
      cd, pipeline, deploy|deployment, docker|dockerfile, kubernetes|k8s, helm, terraform|ansible, makefile, dependabot|renovate, nginx,
      build script|system|cache|time, docker|container|base image, infrastructure|infra, codecov, staging, load balancer, autoscaling, provision,
      goreleaser|codeql, semantic release, msrv|toolchain, wheel, npm|pypi|crates publish|release, build|test|ci matrix, pre commit,
      pr title|label|template|check, release script|process|please, appveyor|netlify|vercel|coveralls|sonarcloud
    weak: build, workflow, hook, release, runner, container, image, publish, cluster, job, lint, cache, production
    fields: []
    labels: []
    against: data|rendering|render|aggregation|processing pipeline, react hook, ^add|write|create * tests
    paths: >
      .github/workflows/, .github/actions/, .github/*.yml, .github/*.yaml, .githooks/, .husky/, build/, Dockerfile*, *.dockerfile, Containerfile,
      docker-compose*.yml, docker-compose*.yaml, compose.yml, compose.yaml, .gitlab-ci.yml, .circleci/, Jenkinsfile, Makefile, *.tf
  research:
    strong: >
      ^question|q|help|support|usage :, ^question, ^need help|advice, any help|idea|advice|suggestion|pointer, help * appreciated, did i miss, can|do not understand, ^help needed|wanted|with, how do|can|could|should|would i|we|one|you, ^how to, what am i missing|doing, am i missing|doing, my question, i have a|some|two question,
      can|could anyone|anybody|someone|somebody|you * help|explain|tell|point|advise|clarify
    words: >
      why, investigate, analyze|analyse, understand, explore, research, question, how to, is it possible, is there a|any way, need|any help,
      help me|needed|wanted, wondering, anyone|anybody|someone, best|right|correct|proper|recommended way|practice, confused, ?, ^hi|hello|hey|dear,
      ^thanks|thank, ^is|are there|it|this|that, ^does|do it|this|i|you, ^can|should i, how * work|use|configure|get,
      my code|app|project|config|setup|case, any suggestion|advice|pointer|hint|thought|workaround|example|way|plan, could not find|figure,
      not able to find|figure|get, is this|that possible|supported, what i am|have|want, here is my|what, do i|we|you need|have,
      would like to know|ask|understand, let me know, i followed|installed|created|use|run, vs|versus, difference,
      ^is|does * supported|possible|compatible|support, ^will there|it|this, ^about, meaning of, ^usage, trouble, is that, not see|find anything,
      please help|advise, i am|was using, im using, i have|ive tried|been, not understand, newbie|beginner, supposed to,
      is this * expected|normal|intended, i am|was trying, im trying, i tried, i do not know|understand|see, i can not find|figure|get|seem,
      not sure, advice|guidance|suggestion|clarification, in advance, am|im new, any idea, appreciated, i want|need to,
      how can|do|does|should|would|could|is, what is|are|does|should|could|would|can, why is|are|does|do|did, where is|are|can|do,
      which * should|do|is, can|could|should|do|did i, is it|there|this, i have a|an|this|two|the,
      i wrote|made|ran|set|added|built|downloaded|read|searched|found|looked|checked,
      i am|im building|working|running|getting|looking|having|facing|stuck|unable, when i try|run|use, i do not, trying to, doing * wrong,
      solve|resolve this|it, sorry, please tell|explain|guide|let|suggest, stack overflow, stackoverflow,
      my own|model|data|dataset|script|program|server|computer|machine|application|file, ^regarding|clarification|doubt|query|inquiry|confusion|help,
      curious, want to know, ^can|could not find|get|install|import|connect|run|use|build, im|am getting, i keep getting, ^what|which
    weak: >
      how, what, help, i, my, using, tried, following, explain, possible, i get|got|am, thanks|thank
    fields: >
      your question, ask a question, what are you trying, what have you tried, what i tried, question description, describe your question
    labels: >
      type|kind|category : question|support|help, type : b question, issue type question|support|others, x : question|support, questions and help
    against: >
      please fix|add|implement, can|could you fix|add|implement, ^fix it|this, what happened, what did you expect
    paths: []
  bug_fix:
    strong: >
      ^bug|bugfix|hotfix|fix|regression :, ^bug report, stopped working, not working, does|do|did|will not work, no longer work,
      segfault|segmentation, traceback, throw|raise * exception|error|nullpointerexception|typeerror, crash when|on|if|after|while, ^fix issue|bug 0,
      ^fix * failing|flaky|broken * test, ^fix it|this
    words: >
      ^fix|repair|resolve|correct, broken|broke|break, bug, crash, fail|failure, fail when|on|if|after|with|to,
      exception|npe|nullpointerexception|typeerror|valueerror|keyerror|attributeerror, panic, regression, wrong|incorrect|incorrectly,
      hang|freeze|stuck|deadlock, memory leak, race condition, unexpected|unexpectedly, does|is|are|will|did|was not, can|could not, unable to,
      throw, no longer, null|nil pointer, off by one, infinite loop, corrupt, blank|white page|screen, is|are|go|stay blank, not add up, nothing happens, timed|times out,
      is|are missing|empty|ignored|lost|down|shown|displayed, disappear, flaky, should not,
      not shown|showing|displayed|updated|loading|starting|found|respected|applied, error when|while|on|during|after, very|too|extremely slow,
      cut off, ^error|problem|issue, get|got * error, reproduce|reproducible, glitch|flicker|overlap|misaligned, ^fix * when|on|after,
      ^fix * crash|bug|error|exception|leak|race|regression, error :,
      is|are|get|remain|stay|become * disabled|enabled|hidden|invisible|truncated|duplicated|overwritten|reset|removed|stale|misplaced|unresponsive|slow,
      shown|displayed|appear|called|fired|run twice,
      not work|show|display|appear|update|load|start|stop|render|save|open|close|refresh|respond|return|match|fire|trigger|recognize|compile,
      return|show|display|give|report * 0|null|nan|undefined|empty, ^missing, missing in|from|on|after, inconsistent|inconsistency|mismatch,
      out of memory|range|sync|order, oom, abort|aborted, assertion, core dump, ^can|could not, even though|if|when|after, used to work,
      worked * before|previous|earlier, since * upgrade|update, after * upgrade|upgrading|update|restart|refresh|reload,
      js|javascript|syntax|compile|compilation|build|runtime|server error, issue|problem with|on|in, take * forever|long, never, only work,
      still show|appear|there, should be shown|displayed|disabled|hidden, instead of, undefined reference|behavior|behaviour, uncaught|unhandled,
      nothing is, garbled|blurry, do|does nothing, ^fix * issue|test, get|got * empty|blank|0, jump|vanish|lose
    weak: error, issue, problem, fix, when, after, instead, invalid, missing, undefined, should, twice, slow, not, still, even, null, warning
    fields: >
      steps|step to reproduce, to|how reproduce, repro|reproduction steps, expected behavior|behaviour|result|output,
      actual|current|observed behavior|behaviour|result|output, describe the bug, bug report|description, what happened, what did you expect, str :,
      stack trace, minimal|standalone * reproduce|reproduction|repro, reproducible example|demo|code, does this issue occur, what went wrong,
      error message|log|output, crash log|report
    labels: >
      type|kind|category : bug|defect, type : b bug, issue type bug, x : bug|regression
    against: []
    paths: []
  feature:
    strong: >
      ^feat|feature|enhancement|proposal|idea|suggestion|rfe|fr|request :, feature request,
      it|this|that would be nice|great|good|useful|helpful|cool|handy|awesome|convenient, ^would be nice|great|good|useful|helpful|cool,
      itd be nice|great|good|useful|helpful|cool, nice to have, would|id love, ^i wish,
      ^as a|an user|developer|admin|customer|owner|maintainer|teacher|student|manager|operator,
      would be really|very|super|so nice|great|useful|helpful|cool, ^please add|support|allow|provide|consider, ^ability|option to,
      ^write|implement|create|add a|an * function|endpoint|button, ^build|develop a|an, ^support for, ^add support, ^allow * to,
      ^feature|enhancement request|proposal|suggestion, ^rfc|improvement|wish|wishlist :, would be a|an nice|great|good|useful|helpful|welcome,
      would|id like to see|have|request|propose|suggest, be nice|great|good|useful|helpful|cool|handy|awesome|convenient|better to|if,
      ^a|an way|option to, ^possibility to|of, ^setting|command|flag|api to, ^can|could we have|get a|an, any chance, ^how about,
      user|admin|customer|people should be able
    words: >
      ^add|create|implement|introduce|provide|offer, ^support|enable|allow|expose|let, feature, support for,
      ^optional|better|custom|new|auto|automatic|bulk, any plans to|for, happy to * pr, acceptance criteria, should be able to, ^remember,
      ^integration with, add * support|option|flag|button|endpoint|command|ability|setting|mode|page, ability|option|possibility to, be able to,
      would|id like, ^write|make a|an, new option|flag|command|endpoint|page|api|setting, a way to, propose|proposal, configurable|customizable,
      ^i|we want|need a|an, ^can|could we have|get, dark mode, ^write * function|script|class|program|method,
      should support|allow|provide|offer|have, we should|could, could|should be added, would allow|help|make|let|enable, there is no way|option,
      currently * only|no|not, i suggest|propose, consider adding, it would be, would be * to, should be possible|able|configurable|easier,
      i think * should|would|could, a setting|option|flag|parameter|button|command to|for|that, ^consider, ^request for, ^make it possible|easier,
      i wish, user could|want|would, ^i|we want|need to be, will this change, who will benefit, not currently|yet, right now, at the moment,
      new feature, ^make * configurable|optional|possible, ^show|display, ^integrate, enhancement|improvement|enhance,
      ^more|improved|additional|native|multiple|per, would be able|possible|easier|nice|great|good|useful|helpful|better, it|this would,
      we|you could|can add, we need|want, could be done|used|useful|implemented|improved, ideally, similar to, something like, like in,
      nice|handy|convenient|beneficial|benefit, allow * to, user can|should, let * choose|pick|select|specify|configure|set, no way|option|support,
      lack, not supported|implemented|available yet, customize|customise|customization, toggle, opt in|out, willing to contribute,
      send|submit|open a pr|pull, workaround, functionality, suggest|suggestion, should be added|supported|exposed|provided,
      ^i|we want|need to * filter|sort|search|see|export|share|choose|edit, ^let * user|admin|people|me
    weak: >
      add, create, implement, new, enable, support, allow, option, could, would, enhancement|improvement, currently, useful, custom, like, provide,
      easier, setting, maybe|perhaps
    fields: >
      feature request|description, describe the solution|feature, solution youd|you like, alternatives youve|you|considered, use case, motivation,
      proposed solution|change|api, what would you like, why is this needed, describe alternatives,
      desired|suggested|possible solution|behavior|behaviour, problem statement, user story, definition of done
    labels: >
      type|kind|category : feature|enhancement, type : b feature, issue type feature|enhancement, x : feature|enhancement,
      your feature request, describe the feature, is your feature related
    against: []
    paths: []
  documentation:
    strong: >
      typo, ^fix|correct * typo, misspelling|misspelled|misspelt, spelling|grammar mistake|error, ^docs|doc|documentation :, ^document,
      api docs|documentation, docstring|javadoc|godoc|jsdoc|rustdoc,
      ^write|add|update|improve|create|fix|translate * documentation|docs|guide|tutorial|changelog|diagram|faq|manual, ^proofread|reword,
      ^draw * diagram
    words: >
      readme, docs|documentation, guide, tutorial, diagram, changelog, spelling|grammar, wording, faq, release notes, broken|dead link, code|doc comment,
      installation|install|setup instructions, ^add|fix|update * comment
    weak: example, comment, link, clarify, describe, mention, section, explain
    fields: documentation issue|request
    labels: >
      issue type documentation, type : documentation, x : documentation
    against: []
    paths: docs/, doc/, *.mdx
  refactoring:
    strong: >
      ^add|write|create * tests, ^improve|increase|raise * coverage, ^fix|remove|address|resolve|replace * deprecation|deprecated,
      ^update|upgrade|refresh * dependencies, refactor, ^clean|tidy up, ^cleanup|simplify|restructure|reorganize|reorganise|deduplicate|decouple|rename, technical|tech debt, dead code, ^redesign|rearchitect
    words: >
      clean up, cleanup, simplify, rename, debt, ^extract|split|move|inline|consolidate|unify|rewrite|migrate|port|modernize, unused, duplicate code|logic, duplication,
      readable|readability|maintainable, deprecation, test coverage
    weak: remove, replace, helper, module, legacy, internal, deprecated
    fields: []
    labels: []
    against: []
    paths: []
  strategic:
    strong: roadmap, technology choice, long term direction|vision|plan|strategy, product|technical|business strategy|vision
    words: milestone, okr, next year|quarter, prioritize|prioritise|priority, tech|technology stack, go to market
    weak: strategy, vision, direction, plan, quarter
    fields: []
    labels: []
    against: []
    paths: []

# Prose files and the frames of a stack trace never match.
risk:
  critical:
    words: []
    paths: >
      Auth/, Security/, *secret, *secret[!a]*, *credential*, *.env*, *.pem, id_rsa*, id_ed25519*, .githooks/*, .husky/*, build/scripts/*
  high:
    words: >
      payment, billing, refund, stripe|paypal, credit card, payout, charge * card|customer|twice, double charge, charged twice,
      data|database|db|schema|sql migration, migrate * data|database|db|table|record|row|schema, backfill, drop|alter|truncate * table|column,
      ^add|implement|require|change * authentication|authorization|auth|oauth|sso|2fa|encryption, redesign|change * schema,
      ^add|write|create * migration, migrate|move * to|from postgres|postgresql|mysql|sqlite|mongodb|mariadb, password reset|policy
    paths: >
      .github/workflows/*, .github/actions/*, .github/*.yml, .github/*.yaml, .gitlab-ci.yml, .circleci/*, Jenkinsfile, Dockerfile*, *.dockerfile, Containerfile,
      docker-compose*.yml, docker-compose*.yaml, *.tf, Controllers/*, appsettings*.json, *payment*, billing/, migrations/, db/migrate/,
      auth, auth[!o]*, *[-_.]auth, *[-_.]auth[!o]*, *oauth*, *authoriz*, *authoris*, *authentic*
  medium:
    words: []
    paths: []

# What a request's title sounds like.
entries:
  question:
    words: >
      ?, ^why|how|which|who, ^where is|are|do|does|can|should|in|to|did|was, ^when is|does|do|did|should|was|will,
      ^is|are|was|does|did|what, ^were there|the|you|any, ^do|have i|we|you|it|this|anyone, ^can|should|will|would|has i|it|this|that|the|there|these|my|our|anyone, ^could i, ^should we, what does,
      ^wie|warum|wo|welche|erkläre|pourquoi|où|explique|qué|cómo|dónde|onde|explica|как|почему|где|что|объясни,
      ^remind|point me, ^show me how|where|what|which|why|the|all|every, i do not get|understand|see why|how|what, ^i do not understand|follow the|this|that|your,
      ^explain|research|investigate|analyze|analyse|compare|summarize|summarise|calculate|estimate|evaluate|describe|identify|locate|recommend|understand, ^tell me, ^explore the, ^figure out, ^walk|talk|take me through,
      ^check|see|find|clarify|suggest|plan why|whether|if|what|how|where|which, ^list|find|search|trace|review all|the|every|any|my|this|file, ^find out, ^check my,
      ^suggest some|ways|improvements|alternatives, ^propose|draft|outline|sketch * plan|design|approach|steps, ^overview|summary|status|tldr of,
      ^look into|up|for|over, ^help me understand, ^i wonder, ^i|im * wondering|curious, ^i want|need to know|understand, ^difference between, pros and cons,
      ^convert|compute 0, ^0 * to|in|into km|kilometers|miles|celsius|fahrenheit|kg|pounds|meters|feet|hex|binary, ^question, how to|do|can|does,
      ^review * pr|diff|branch|commit|changes|patch|request, ^show|give me * example|diff|overview|summary|list|rundown|feedback|opinion, ^what|where|when * mean|do|does|happen|come,
      and|then tell|show|give me, and|then report back, let me know what|if|whether, ^any idea|thoughts, ^thoughts on, what do you think, ^anything, ^count the|how
    unless: >
      ^is|are|was|does|did not, ^do not, would|itd be nice|great|good|useful|helpful|cool, feature request, what happened * reproduce|expect, ^what happened the|i|when, ^can|could we have|get, ^bug|feat|feature|docs|fix :, any chance,
      any plans to|for, ^docs|guide|tutorial|example|note|instructions, on|about|showing|explaining|for|of how to, ^compare|calculate|estimate|summarize * instead|automatically, instead of as, and display|show|store|save|return|print, ^list * in|on|under|at the|a|an|its|each|every * page|sidebar|ui|error|message|output|help|screen|footer|header|menu|table|response|log|readme|docs|view,
      ^list * in|on the * 0 * error,
      ^convert 0 * file|test|module|class|component, ^describe * in the docs|documentation|readme|file, ^describe * in readme|contributing|changelog, ^identify|search|locate * by, ^how about we
  brainstorm:
    words: >
      ^brainstorm, brainstorm with|about|ideas, help me think|brainstorm, vague|rough|fuzzy idea, what if we built|build|made|make|created|had,
      ^i have an idea, kick|bounce|toss * ideas|around, ^come up with * ideas, ^ideate, explore a|an|some idea, ^think with me, ^ideas for
    unless: []
  explore-idea:
    words: >
      explore * idea|concept|possibility|whether, ^investigate|research|explore|evaluate|assess|consider whether|if * build|offer|launch|create|develop, ^is * feasible|viable|realistic|practical, be|it feasible|viable, feasibility, ^research|explore|evaluate|assess whether|if,
      ^validate * idea, is|be it worth building, whether * feasible|viable
    unless: ^add|fix|implement
  new-project:
    words: >
      ^build|create|make|develop|write|start|scaffold|bootstrap * app|application|website|site|service|platform|game|bot|tool|cli|saas|marketplace|project|library|product|mvp|clone,
      new project|app|application|product from, from scratch, greenfield, ^i|we want|need a|an * app|website
    unless: >
      ^build|create|make|write|start the|our|this|my|it, ^rewrite|rebuild, function|method|class|test|button|flag|image|guide, example|sample|demo app|application|program|project|tool|cli, app|site|service|tool|cli|project|product|game|library page|screen|endpoint|bar|tip|worker|command|option|picker|list|icon|setting, ^build|start fail|error|break|is,
      to|in|into the|our|this app|project|codebase|repo
  feature:
    words: >
      ^add|create|implement|introduce|support|enable|allow|write|build|develop|provide|require|enforce|encrypt|integrate|execute|follow, ^set up, ^setup, ^carry out, ^work through,
      ^use * file to build|implement|develop, ^file has|contains|holds|is the|my|our requirement|spec|plan|task|design|prd|architecture
    unless: []
  refactor:
    words: refactor, ^clean|tidy up, ^cleanup|simplify|restructure|reorganize|reorganise|rename|extract|split|redesign|rearchitect|rewrite|decouple|deduplicate
    unless: []
  bug-fix:
    words: ^fix|repair|resolve|patch|correct|hotfix|bugfix
    unless: []
  debug:
    words: >
      ^debug|troubleshoot|diagnose, root cause, ^track|hunt down, no idea why, not know|tell|understand why, not sure why, for no|some reason,
      ^investigate|find|figure * why * fail|crash|hang|break|broken|freeze|error|leak|not|timeout|times|flaky|stopped|wrong|throw,
      ^investigate * crash|failure|hang|leak|error|bug|timeout|flaky|regression|outage, ^look into * crash|failure|hang|leak|error|bug,
      sometimes|randomly|intermittently|occasionally * fail|crash|hang|freeze|return,
      fail|crash|hang|freeze * sometimes|randomly|intermittently|occasionally
    unless: ^debug log|logging|mode|flag|output|build|message|info|symbol, ^fix|add|how|why|what, troubleshooting guide|section|page|docs
  migrate:
    words: >
      ^migrate, ^upgrade|convert to, ^upgrade * from, ^port * to|from, ^switch|move from * to, ^switch from|to, ^rewrite|rebuild|reimplement * in|with|using rust|go|typescript|python|kotlin|swift|java|react|vue|svelte|angular|nextjs|django|rails,
      ^move|break|split * to|into microservices
    unless: >
      ^convert|move * string|number|date|value|image|csv|json|pdf|tab|time|input|text|function|method|helper|button|file|loop, ^migrate * fail|crash|error,
      ^upgrade|switch|migrate * not
  audit:
    words: >
      ^audit, security|code|quality|accessibility|dependency|license|performance audit, security review|assessment, code quality check|review, ^do|run|perform|conduct * audit|review,
      ^review|assess|inspect * codebase|code|repo|repository|project|security|architecture, ^check|scan|review * for * vulnerability|problem|issue|smell|bug|secret|hole, ^pentest
    unless: audit log|trail|table|event|record|logging
  maintain:
    words: >
      ^update|upgrade|bump|refresh * dependency|deps|package|lockfile|gems|crates, ^bump, ^fix|remove|address|resolve|replace * deprecation|deprecated|warning|lint,
      ^improve|increase|raise * coverage, ^add|write|need|more * tests, ^update * copyright, ^reformat, ^run * formatter|linter
    unless: with * tests, and * tests
  strategy:
    words: >
      roadmap, ^plan|define|set|draft|outline|prioritize|prioritise * milestone|strategy|vision|direction|okr|priority|backlog|quarter, technology choice,
      long term direction|vision|plan|strategy, ^choose|pick|select|decide * stack|technology|framework|platform|database, ^decide between|whether|on
    unless: typo|link|page|crash|bug, ^what is|does, ^where

cues:
  # What people say before they ask. The word after one counts as the start of a sentence.
  courtesy: >
    please|pls|plz|kindly, and if it is|does not, can|could you, ^quick, ^hi|hello|hey|ok|okay|yes|yeah|yep|sure|great|good|right|alright|cool|so|also|now|just|then|and|first|next|urgent|asap|quickly|maybe|todo|thanks, ^hi|hello|hey there|team|all|muster|folks,
    ^can|could|would|will you|u|someone|somebody, ^can|could|shall we, ^would|do you mind, ^mind, ^i|we need|want|have to, ^i|we need|want you to, ^need to, ^we should|must, ^you should,
    ^i|we would like to, ^id|wed like to, ^i would like you to, ^id like you to, ^lets, ^let us, ^help me, ^go ahead and, ^sounds good|great|right, ^try to, ^time to, ^possibly, ^be able to,
    ^would it be possible to, ^any chance * could|can, ^any chance of, ^how|what about, ^if you could|can, would be nice|great|good if you could, ^when you get|have a chance|moment
  polite: can|could|would|will you|u, would it be possible to
  # These ask for a look, which may or may not lead to a change.
  look: ^run|check|try|verify|list|read|give|work|describe|define|specify, ^expand on, ^show|let|send me, ^show how|what|where|why, ^show * example
  # A change is asked for, even if with a question mark.
  action: >
    ^add|fix|implement|create|build|write|make|remove|delete|drop|update|upgrade|change|rename|refactor|migrate|replace|move|enable|disable|bump|improve|clean|simplify,
    ^correct|repair|resolve|patch|revert|deploy|document|rewrite|extract|split|introduce|allow|support|set|encrypt|rotate|harden|speed|optimize|optimise|translate|tidy|port|stop|prevent,
    ^use|avoid|handle|ensure|skip|return|keep|reduce|increase|adjust|expose|provide|include|switch|clarify|mention|upload|publish|pin|unify|deprecate|ignore|restore,
    ^apply|pass|put|hide|mark|merge|sort|generate|validate|preserve|respect|inline|reorganize|restructure|consolidate|tweak|enhance|extend|install|configure|integrate|redesign,
    and|then fix|repair|patch|resolve it|that|this|them, and|then fix the bug|problem|issue|cause, and can|could you fix|repair|patch|resolve,
    if so|not * fix|patch|repair|change|correct|handle|add|remove|delete|update|implement, if not make it, ^needs fixing, sort it|this|that|them out, ^execute|follow file, ^execute|follow the|this|my, ^carry out, ^work through, ^develop|finish|complete|cover, ^do that|it|so|both, ^explain|say|note it|that|this in, ^get rid, ^swap|turn|convert the|this|it|all|on|off,
    ^enforce|suppress|relax|wrap|adopt|honor|treat|downgrade|unpin|adapt|shorten|reword|reorder|warn|retry|omit|tighten|forbid|restrict|cleanup|deduplicate,
    ^refine|polish|streamline|rework|centralize|eliminate|reuse|normalize|exclude|disallow|reject|propagate|accept|modify|emit|align|separate
  # These ask for a change too, unless they go on with a question's own verb, as in "How do I read a note and update it?"
  joined_action: >
    and|then fix|repair|patch|implement|add|remove|delete|update|change|rename|replace|correct|bump|upgrade|refactor|resolve|handle|guard|write|make,
    and|then close|plug|harden|tighten|secure|rotate|revoke|move|clean|simplify|rewrite|convert|drop|speed|stop|squash|lock it|them
  question_with_verb: ^why|how|what|where|when|which|who * do|does|did|can|should|would|will|happen, ^how to, ^why not, ^does|did, ^do|can|should|would i|we|it, ^is it|there * to
  # Words that ask for nothing.
  greeting: good morning|afternoon|evening|day|night|job|work, hi|hello|hey|thanks|cheers|there|muster|great|nice|perfect|lgtm|looks|good, thank you, well done, nice|great work|job, never mind, nevermind, how are you, ship|merge it, that is all|it, thats all|it, for today|now, bye|goodbye
  # With nothing else said, these are a go-ahead.
  assent: yes|yeah|yep|sure|ok|okay|please|agreed, sounds good|great|right
  # No change is wanted, whatever verbs the request has.
  no_change: >
    no code|change|edit yet|needed|please, do not change|modify|edit|touch|fix anything|yet, do not write|change any code, do not fix|change it|this yet, do not implement it|this|anything,
    without changing|modifying|editing|touching anything, ^just tell|explain|answer, ^only explain|answer, ^give me a|an plan|overview|summary|estimate, ^make sense
  # The person only says to do what was discussed.
  go_ahead: >
    ^do|build|implement|apply it|that|this|them|both|so|those|these, ^go ahead, ^go for|with, ^make it so|happen, ^proceed, ^start building|implementing,
    ^build|implement the idea|brief|plan|prd|design|app|product
  build: ^build|develop a|an|me|us|file, ^build|develop * with
  # These are migrations only if they touch a foundation, or something delicate.
  convert: ^upgrade|convert * to|from, ^switch|move * from * to
  foundation: >
    codebase|app|application|project|repo|backend|frontend|server|cli|api|everything|whole|entire|all|framework|monorepo|microservices,
    rust|go|typescript|python|kotlin|swift|java|ruby|php|node|net|esm|react|vue|svelte|angular|nextjs|next|django|rails|spring|laravel|graphql|kubernetes
  # A request with one of these, or with any word of security, risk or data, is never taken for harmless.
  delicate: >
    delete|deletion|remove|drop|purge|wipe|erase|destroy|prune|truncate|clear|clean|flush|discard|empty|overwrite|reset|rm|force|backup|retention, get rid,
    allow|disallow|forbid|disable|relax|loosen|unlock|grant|revoke|ban|invite|public|anyone|everyone|guest|owner|ownership|account|privacy|gdpr|pii|email, other people|user, turn off, skip|stop * check,
    log|sign in|out|up|on, signup|logout|captcha|otp|lockout|passport|origin|eval|key|env|vault|ssh, connection string, rate limit|limiter,
    card|ssn|phone|address|personal, shell|exec|subprocess|sql|query|html|innerhtml|raw|unsafe|pickle|redirect,
    pay|price|pricing|invoice|charge|credit|amount|cancel|customer|checkout|subscription|coupon|discount|fee|tax|vat|currency|money|balance|wallet,
    migrate|migration|column|row|record|index|id|uuid|data|storage|s3|upload|production|prod
  # So is one with any of these inside a word, as in isAdmin.
  delicate_parts: auth, passw, token, secret, crypt, secur, sanit, admin, verif, login, session, permission, credential, ssl, apikey, payment, delete
  # What follows one of these says where a change goes.
  place: to|on|in|from|of the|our|this
  # What is to be built comes with its own list of requirements.
  specified: >
    these|following requirements, requirements :
  # A file after one of these, in the same sentence, is what to work from. An output cue ends that.
  input: >
    implement|execute|follow, carry out, work through|from, according to, based on, described|specified|outlined|defined|proposed|planned in, ^build|do|finish|complete
  output: and|then document|update|add|write|mention|note|describe|record|tick|mark
  # Only a part of what the file describes is wanted.
  part: task|step|item 0, first|second|third|next|last task|step|item, ^implement|execute|do|follow only|just
  # A plan, a PRD or an architecture just after one of these is an input too.
  source: from|per|see|using|with|against, as in, ^use|read
  # So is one anywhere in a request to build.
  source_anywhere: ^build|implement|develop, ^file has|contains|holds|is the|my|our requirement|spec|plan|task|design|prd|architecture
  source_unless: ^remove|delete|drop|move|copy|extract|cut|replace|link|merge
  # These open an order too, but unlike an action they may open a question.
  imperative: >
    ^only|always|never|properly|correctly|explicitly|automatically|temporarily|consistently|actually|further|also, ^do not,
    ^re enable|add|export|use,
    ^run|check|show|display|print|send|try|test|log|parse|list|link|convert|force|address|work|raise|pull|clear|load|limit|report|setup|sync|strip|require|notify|copy|match|trigger|close|render,
    ^export|import|cache|call|fetch|read|push|prompt|store|reload|track|register|collect|verify|refresh|bump|rely|override|wait|catch|guard|silence|save|delay|defer|lower|reset|prepare|organize|filter|group|format,
    ^define|bring|give|let|expand|specify|describe|prefer|detect|draw
  # A title states something if one of these comes before any of the words that open a sub-clause.
  clause: is|are|was|were|does|did|should|has|can|could|will|not, fail on|with|when|to|after|if|in|for|during|because|due, ^unable
  subclause: when|if|that|which|where|whether|so|while|until|unless|because|how|why|what, can|could|will you, ^do not, ^make|ensure|check|clarify|note|mention
  personal: i|im|ive|id|my|me|you|thanks|thank|please|hi|hello, ?
  talk: talk * through|over, ^discuss, discuss * with me, discuss * first|before, ^talk|chat about, think * through together
  involved: >
    involve me, keep me involved|posted, keep me in the loop, be involved, ask|consult me, check|confirm with me, check in with me, run * by|past me,
    work with me, work * together, collaborate|pair with me, my approval|input|say, want to approve|decide, step by step with me
  requirements: >
    requirement, with|including * and, must|should have|support|allow|let|be, features :, user can|story, acceptance criteria, that lets|allows|can
  vague: >
    somehow, something|stuff|things like|better|nicer|cool, or something, some kind|sort of, make * better|nicer|good|great|modern|pop, not sure what, whatever,
    feel|seem|look off|weird|wrong|odd, ^improve|fix|clean * everything|things|stuff
  # A request of these words alone names nothing to work on.
  empty: >
    it|this|that|the|a|an|my|our|is|are|be|up|all|some|any|not|does|do|more|now|again|me|i|we|to|and|there|here|can|you|help,
    fix|make|add|change|update|improve|clean|refactor|build|work|broken|better|faster|wrong|optimize|finish|create,
    thing|stuff|something|everything|code|app|project|bug|issue|problem|error|feature
  # Common words of other languages in the Latin script.
  foreign: >
    el|la|los|las|una|del|que|por|para|cuando|al|con|en|de|se|es|como|corrige|arregla|agrega|le|les|des|du|un|une|est|pas|pour|dans|sur|avec|lors|ajouter|corriger|ajoute,
    der|das|den|dem|ein|eine|einen|und|nicht|ist|beim|bitte|zum|wenn|fehler|warum|wie|il|di|che|della|quando|ao|um|uma|het|een|niet|bij|nie|jest|yang|untuk|saat|bir|och|inte

# Words for which another command or flag may serve better.
hints:
  review: ^review|check * pr|diff|branch|commit|changes|patch, ^review my|this, ^review * pull request, ^look over|at my pr|diff|branch|changes, code review my|this
  breach: we|got|been|were|was hacked|breached|compromised, security|data breach|incident, under attack, active|ongoing attack|exploit, actively exploited, ^leaked * key|secret|credential|token, key|secret|credential|token * leaked
  incident: prod|production|site|service|app|api|checkout|everything * down, outage, ^incident|emergency|sev0|sev1|p0, on fire, ^urgent * prod|production, prod|production is broken
  revert: ^revert|rollback, ^roll back, ^undo * commit|release|deploy|merge

# How much work some things usually are.
size:
  tiny: typo, misspelling|misspelled|misspelt, spelling|grammar|punctuation, whitespace|indentation, copyright year, broken|dead link, my name, one line|word|liner
  small: >
    ^add|write|create|implement|make * function|method|helper|flag|option|test|comment|button|field|label|message|log|logging|tooltip|link|constant|alias|getter|check|icon,
    ^rename, ^remove|delete * variable|function|method|import|field|constant|flag|file, ^change|update|set * color|colour|text|label|title|default|timeout|message|version
  # Minor things, of the screen, the output and the code. A direct order about one needs no analyst.
  slight: >
    text|wording|label|title|heading|placeholder|tooltip|toast|button|icon|logo|favicon|spinner|badge|banner|footer|navbar|sidebar|tab|modal|dropdown,
    color|colour|font|bold|css|style|padding|margin|spacing|border|width|height|layout|sticky,
    log|logger|message|warning|error|output|help|stdout|stderr|newline|summary|count|time|date|sort,
    flag|option|param|parameter|argument|field|default|timeout|retry|version|dependency, ^upgrade|downgrade|pin|unpin, ^update * to 0 0,
    test|spec|rspec|pytest|benchmark|comment|example|import|type|class|function|method|constructor|component|variable|constant|helper|callback|loop,
    lint|linter|eslint|formatter, ^format, gitignore|license|changelog
  document: ^write|create|rewrite|translate * guide|tutorial|documentation|docs|manual|reference, ^document
  component: >
    endpoint, ^add|create|implement|build * api|page|screen|dashboard|form|cache|caching|pagination|search|export|import|upload|webhook|queue|notification|report|migration|integration|worker,
    rate limit|limiter, dark mode, crud, ^integrate, ^set|setup * ci|pipeline|monitoring|deployment, ^refactor|restructure|split|rewrite * module|package|layer|service|system|component,
    ^dockerize|containerize, ^make|speed * pipeline
  # One screen of a subsystem is not the subsystem.
  screen: login|payment|billing|subscription|account page|form|screen|dialog
  subsystem: >
    ^add|implement|introduce|build|create|integrate|support * authentication|authorization|auth|oauth|oauth2|sso|2fa|mfa|rbac|login|payment|billing|subscription|i18n|internationalization|localization,
    ^add|implement support for * oauth|oauth2|sso|saml|payment|plugin, ^add|implement|build * user account|login|management, role based access, multi tenant|tenancy, real time, realtime,
    offline sync|mode|support, end to end encryption, plugin system|architecture, ^refactor|restructure|rewrite * auth|authentication|payment|billing|storage system|layer,
    ^migrate|port|switch from * to, ^migrate|port|convert * codebase|app|application|project|backend|frontend|database|thing|everything,
    ^rewrite|rebuild|reimplement * dashboard|frontend|ui|site|website|server|client|cli|api|service in|with|using, ^build|create|develop * platform|marketplace|saas|compiler|engine
  overhaul: >
    ^redesign|overhaul|rework|restructure|rethink * schema|architecture|database|system|platform|backend, ^redesign|overhaul|rework * data model, ^rearchitect|replatform, ^re architect,
    to|into microservices, ^split|break|decompose|migrate * monolith, ^rewrite|rebuild * whole|entire|everything|application|app|backend|codebase, event sourcing, ^shard, multi region
  # Of questions: one that needs research, and one that needs some reading.
  inquiry: >
    ^research|compare|evaluate|investigate|analyze|analyse|survey, pros and cons, trade off, tradeoff, state of the art, in depth, should we use|choose|pick|adopt, alternatives to, best * options|approaches|libraries
  explanation: why, ^explain|summarize|summarise, ^how do|does|can|should|is|are|to, ^walk me

# Words that put one factor at 2 or 3.
factors:
  scope:
    2: several|multiple|many * file|module|place|component|page, all|every|each * file|test|endpoint|page|handler|caller, coverage
    3: everywhere, throughout, across * codebase|app|application|system|project|service|repo|module, whole|entire codebase|app|application|system|project|repo, system|project wide
  clarity:
    2: improve, optimize|optimise, ^change how, better, faster, etc, and so on, maybe
    3: tbd, not sure how|what, open ended
  risk:
    2: race condition, deadlock, concurrency|concurrent, memory leak, performance, faster, intermittent|intermittently|flaky, websocket, corruption, cache invalidation
    3: machine learning, distributed, consensus, crdt, blockchain, new architecture|framework|technology, cryptographic protocol
  codebase:
    2: existing, integrate|integration, middleware, database, shared, backward|backwards compatible|compatibility
    3: legacy, core engine|architecture, monolith, breaking change, deeply
  dependencies:
    2: third party, external, dependency, stripe|paypal|twilio|slack|salesforce|s3|aws|gcp|azure, redis|kafka|postgres|postgresql|mysql|mongodb|elasticsearch|rabbitmq, oauth|smtp|ldap
    3: several|multiple|many * provider|vendor|service|system, microservices, multi cloud

# What work touches, besides code. The type and the paths add security and operations too.
domains:
  architecture: architecture, microservices, monolith, redesign|rearchitect, system design
  security: authentication|authorization|auth|oauth|sso, encryption, vulnerability, access control, credential
  operations: ci, deploy|deployment, docker, kubernetes|k8s, terraform, monitoring, infrastructure
  tests: test suite|coverage|framework|harness, integration|e2e|load tests, end to end tests
  data: database|db, schema, sql table|query, data model|migration, postgres|postgresql|mysql|sqlite|mongodb
  api: api, endpoint, graphql|grpc, webhook
  ux: ui|ux, frontend, front end, user interface, screen, dashboard, accessibility, admin|settings|login page

styles:
  technical: >
    api|endpoint|database|schema|sql|cache|latency|throughput, refactor|function|class|module|compile|dependency|library|framework, stack trace, thread|mutex|async|queue|regex,
    docker|kubernetes|ci|postgres|redis|json|http|backend|microservices|architecture
  design: >
    ux|ui|layout|typography|font|color|colour|palette|animation|wireframe|mockup|figma, letter|vertical|horizontal spacing, look and feel, user experience|flow|journey, usability|accessibility|intuitive|visual|onboarding
  business: >
    revenue|pricing|market|customer|roi|kpi|churn|retention|profit|sales|stakeholder|investor|competitor|monetize|monetise, business, conversion rate, subscription plan

# How to tell a path that the repository does not have yet from other text with dots and slashes.
files:
  known:
    paths: >
      *.go, *.py, *.js, *.jsx, *.mjs, *.ts, *.tsx, *.vue, *.svelte, *.rs, *.rb, *.php, *.java, *.kt, *.swift, *.cs, *.c, *.h, *.cc, *.cpp, *.ex, *.sh, *.ps1, *.sql,
      *.md, *.mdx, *.rst, *.adoc, *.txt, *.html, *.css, *.scss, *.json, *.yml, *.yaml, *.toml, *.xml, *.ini, *.cfg, *.conf, *.tf, *.proto, *.pem, *.gradle, go.mod,
      .env*, *.env, .git*, .husky/, .circleci/, Dockerfile*, Containerfile, Makefile, Jenkinsfile, src/, lib/, app/, internal/, cmd/, pkg/, docs/, build/scripts/, *.feature, specs/, plans/, .kiro/, .taskmaster/
  # Files that describe work, and files that describe the product.
  plans:
    paths: >
      *plan*, *spec*, *task*, *todo*, *story*, *stories*, *epic*, *prd*, *requirement*, *architecture*, *design*, *brief*, *rfc*, *proposal*, *checklist*, *roadmap*, .kiro/, .taskmaster/
  manuals:
    paths: >
      *style*, *convention*, *guideline*, readme*, changelog*, contributing*, authors*, license*, security.md, agents.md, claude.md
  not:
    paths: process.env*, import.meta*, os.environ*, node.js, vue.js, next.js, nuxt.js, react.js, express.js, three.js, chart.js, d3.js
