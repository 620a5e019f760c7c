package intent

import (
	"strings"

	"temper/internal/lazy"
)

// This file tells what a sentence does: greet, ask, order or state. Sentences are in lower case.

var (
	// spokenOf matches a mention that is the object of a verb or a preposition, or the subject of a statement.
	spokenOf = lazy.Regexp(`\b(?:by|to|of|for|from|with|about|via|like|than|on|let|lets|ask|asked|asking|tell|told|` +
		`have|had|has|get|got|use|used|using|try|tried|if|when|whether|cc|fyi|ping|pinged|tag|tagged|assign|` +
		`assigned|the|can|could|should|would|will|does|did|is|was|think|hope|maybe|because|since):?\s+` + you +
		`|\bcc\b[^.]*` + you + `|` + you + `'s\b|` +
		you + ` (?:is|was|has|had|did|does|will|would|can|could|should|seems|keeps|made|wrote|got|already|` +
		`just|\w+ed) (?:[^?]*[^?\s])?$`)
	// spokenTo matches what follows a mention that is an address, whatever stands before it.
	spokenTo = lazy.Regexp(you + `[\s,:]*(?:please|pls|plz|(?:can|could|would|will|do|did|are) (?:you|u|we)\b|` +
		`(?:is|does|was|has|did|will|can|should) (?:this|that|it|there|the)\b|just (?:` + verbs + `)\b|proceed|need)`)

	// turnsAway matches a clause that speaks to someone else.
	turnsAway = lazy.Regexp(`^\s*(?:(?:hey|hi|hello|and|also|so|now)\s+)*@\w`)

	clauseEnd = lazy.Regexp(`[,;:]\s|\s[-–—]+\s|\sbut\s`)
	nonWord   = lazy.Regexp(`[^\pL\pN'+` + code + `]+`)
	// filler matches the words at the edges of a clause that change nothing in it.
	filler = lazy.Regexp(`^(?:(?:hey|hi|hello|yo|oh|oops|hmm+|well|so|and|also|then|now|just|actually|nit|btw|sorry|` +
		`wait) )+|(?: (?:now|here|too|again|first|then|for me|for now|thanks))+$`)
	// polite matches what turns an order into a request.
	polite = lazy.Regexp(`^(?:(?:please|pls|plz|kindly|(?:can|could|would|will) (?:you|u)|mind|go ahead and|` +
		`(?:can|could|shall) we|let's|lets|i'd like you to|i want you to|you should|you need to|feel free to|` +
		`also|just|maybe|quickly)(?: |$))+|(?: (?:please|pls|plz))+$`)

	asking = lazy.Regexp(`^(?:why|what|what's|whats|where|when|which|who|how|how's|any (?:reason|idea)|` +
		`(?:is|are|was|were|does|did|do|has|have|should|would|will|can|could|isn't|doesn't|shouldn't|won't) ` +
		`(?:you|we|i|there)|(?:is|are|was|does|did|should|would|will|isn't|doesn't) (?:this|that|it|these|the))\b`)
	order = lazy.Regexp(`^(?:` + verbs + `|i(?:'d| would) (?:prefer|rather|like)|i want)\b`)
	// ban matches an order not to do something. That steers work which is under way, and starts none.
	ban = lazy.Regexp(`^(?:don't|dont|do not|never|no need)\b`)
	// contrast matches what sets a remark against the thanks that it goes with.
	contrast = lazy.Regexp(`\b(?:but|still|however|though|except|apart from)\b`)
	// unknownVerb matches an order by its shape: one word, and then its object.
	unknownVerb = lazy.Regexp(`^[a-z]{3,} (?:the|this|these|those|an?|all|every|its?|` + code + `)(?: |$)`)
	noVerb      = lazy.Regexp(`^(?:for|with|from|like|love|and|but|not|that|about|after|before|once|\w+(?:ed|ing|s)) `)
	// fault matches a statement that something is wrong, or is wanted.
	fault = lazy.Regexp(`\b(?:should(?:n't)?|must|needs?|ha(?:s|ve) to|instead|breaks?|broken?|fail(?:s|ed|ing)?|` +
		`crash(?:es)?|wrong|missing|missed|forgot|typo|bug|leaks?|(?:does|is|do)(?:n't| not)|still)\b`)

	agreeing = lazy.Regexp(`^(?:y|yes|yep|yeah|yup|sure|ok|okay|agreed?|correct|exactly|lgtm|sgtm|\+1|` +
		`(?:\w+ ){0,2}(?:sounds|looks) (?:good|great|fine|right)(?: to me)?)$`)
	courteous = lazy.Regexp(`\b(?:thanks?|thx|ty|tysm|cheers|appreciated?|nice|nicely|great|good|awesome|perfect|` +
		`excellent|cool|neat|amazing|brilliant|love|wow|lol|haha|well done|kudos|makes sense|got it|understood|` +
		`noted|fair enough|no worries|no problem|merging|merged|welcome|hello|hey|hi)\b`)
	// ownDoing matches what the author says that they do themselves.
	ownDoing = lazy.Regexp(`^(?:i|we)(?:'ll| will|'m| am|'ve| have)\b|^will\b`)
)

const verbs = `add|address|adjust|allow|apply|avoid|bring|build|bump|call|carry|change|check|clean|continue|convert|` +
	`correct|cover|create|delete|disable|do|document|drop|enable|ensure|extract|finish|fix|follow|format|go|handle|` +
	`implement|improve|include|inline|investigate|keep|leave|look|make|mend|merge|migrate|move|pick|port|proceed|put|` +
	`rebase|redo|refactor|remove|rename|replace|resolve|restore|resume|retry|return|revert|revise|reword|rewrite|run|` +
	`set|simplify|skip|solve|split|start|stop|support|switch|take|test|tidy|try|undo|update|upgrade|use|work|wrap|write`

// particular has the clauses that ask for something other than a change, once their polite words are gone.
var particular = lazy.Regexp(`^(?:` +
	`(?P<stop>(?:stop|cancel|abort|halt|never ?mind|nvm|(?:forget|ignore|disregard) (?:it|that|me)|hold (?:on|off))` +
	`(?: (?:it|this|that|all|everything|right|working|work|on|the|job|run|task|one))*$)|` +
	`(?P<status>(?:what's the |any )?(?:status|progress|updates|news|eta)(?: update)?(?: on this)?$|any update|` +
	`how(?:'s| is) (?:it|this) (?:going|coming)|are you (?:still|done)\b)|` +
	`(?P<help>help$|commands$|what can you do$|how do i use you$)|` +
	`(?P<approve>approved?(?: (?:it|this|the plan))?$|i approve$)|` +
	`(?P<verify>(?:re ?)?verify(?: (?:it|this)(?: pr)?)?$|re ?check$)|` +
	`(?P<review>(?:re ?)?review\b|ptal\b|(?:take|have) (?:a|another)(?: \w+)? look(?: at (?:this|it)(?: pr)?)?$|` +
	`(?:do|give (?:this|it)) a(?:nother)?(?: \w+)? review)|` +
	`(?P<plan>plan\b|what's your plan|` +
	`(?:write|make|draft|propose|post|give|come|outline|sketch|create)(?: \w+){0,4} plan\b)|` +
	`(?P<question>(?:explain|describe|summari[sz]e|clarify|elaborate|tell (?:me|us)|walk (?:me|us)|remind me)\b)` +
	`)`)

// isAddressed reports whether a sentence speaks to the bot, and not just of it.
func isAddressed(sentence string) bool {
	return strings.Contains(sentence, you) && (spokenTo().MatchString(sentence) || !spokenOf().MatchString(sentence))
}

// isBare reports whether a sentence is a mention and nothing else.
func isBare(sentence string) bool { return strings.Trim(sentence, you+" .,:!?^") == "" }

// clausesOf returns those of a sentence. A mention starts one.
func clausesOf(sentence string) []string {
	return clauseEnd().Split(strings.ReplaceAll(sentence, you, ", "+you), -1)
}

// intentOf returns what some sentences ask for together. It is None if they have no more than a mention.
func intentOf(sentences []string) Intent {
	all, isCourteous, isForOthers := None, false, false
	for _, sentence := range sentences {
		if isBare(sentence) {
			isForOthers = false
			continue
		}
		all = stronger(all, Nothing)
		clauses := clausesOf(sentence)
		for i, clause := range clauses {
			words := strings.TrimSpace(nonWord().ReplaceAllString(clause, " "))
			one := intentOfClause(words, i == len(clauses)-1 && strings.Contains(clause, "?"))
			// What follows someone else's name may be asked of them, until the bot is named again.
			isForOthers = turnsAway().MatchString(clause) || isForOthers && !strings.Contains(clause, you)
			if isForOthers && one != Nothing {
				one = Unclear
			}
			isCourteous = isCourteous || words != "" && (one == Nothing || one == Agree)
			all = stronger(all, one)
			// The rest of the sentence is part of the question.
			if one == Question {
				break
			}
		}
	}
	// What is said beside thanks or a yes is no request unless it reads like one.
	if (all == Unclear || all == complaint) && isCourteous && !contrast().MatchString(strings.Join(sentences, " ")) {
		return intentBesideCourtesy(sentences)
	}
	if all == complaint {
		return Work
	}
	return all
}

// intentBesideCourtesy tells an answer that starts with a yes from a remark that goes with thanks.
func intentBesideCourtesy(sentences []string) Intent {
	for _, clause := range clausesOf(sentences[0]) {
		if agreeing().MatchString(strings.TrimSpace(nonWord().ReplaceAllString(clause, " "))) {
			return Agree
		}
	}
	return Nothing
}

// intentOfClause takes words with single spaces between them.
func intentOfClause(words string, hasQuestionMark bool) Intent {
	words = filler().ReplaceAllString(words, "")
	bare := filler().ReplaceAllString(polite().ReplaceAllString(words, ""), "")
	for i, matched := range particular().FindStringSubmatch(bare) {
		switch named := Intent(particular().SubexpNames()[i]); {
		case i == 0 || matched == "":
		case named == Approve && hasQuestionMark && bare == words:
			return Question
		default:
			return named
		}
	}
	switch {
	case words == "":
		return Nothing
	case agreeing().MatchString(words):
		return Agree
	case bare != words && !asking().MatchString(bare):
		return Work
	case asking().MatchString(bare):
		return Question
	case ban().MatchString(bare):
		return Unclear
	case order().MatchString(bare):
		return Work
	case hasQuestionMark:
		return Question
	case ownDoing().MatchString(bare):
		return Nothing
	case courteous().MatchString(bare):
		return Nothing
	case unknownVerb().MatchString(bare) && !noVerb().MatchString(bare):
		return Work
	case fault().MatchString(bare):
		return complaint
	}
	return Unclear
}
