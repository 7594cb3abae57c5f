package userdata

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	windowsStart = regexp.MustCompile(`(?im)^\s*<powershell>|\A\s*<(script|persist|powershellArguments|runAsLocalSystem|detach)>`)
	windowsBlock = regexp.MustCompile(`(?is)<(powershell|script)>(.*?)</(?:powershell|script)>`)
	launchTasks  = regexp.MustCompile(`(?m)^\s*-?\s*task:\s*executeScript`)
)

// readWindows reads the scripts between tags, or in the YAML of EC2Launch v2.
func readWindows(text string) (Agent, bool) {
	p := &powerShell{vars: map[string]string{"true": "true", "false": "false"}, machine: settings{}}
	switch {
	case strings.HasPrefix(text, "#!"):
		return Agent{}, false
	case windowsStart.MatchString(text):
		blocks := windowsBlock.FindAllStringSubmatch(text, -1)
		for _, block := range blocks {
			p.script(block[2], strings.EqualFold(block[1], "script"))
		}
		if len(blocks) == 0 {
			p.unseen = unparsed
		}
	case launchTasks.MatchString(text):
		p.tasks(text)
	default:
		return Agent{}, false
	}
	p.machine[clusterKey] = cmp.Or(p.machine[clusterKey], string(p.unseen))
	agent := p.machine.agent(Windows)
	agent.MayInstall = p.unseen != "" || p.initialized
	return agent, true
}

// powerShell follows the plain statements of a script. What is set inside a block, other than try, is unknown.
type powerShell struct {
	// vars are by name in lower case, and machine has the environment that the agent's service gets.
	vars    map[string]string
	machine settings
	// blocks has the first word of the statement that opened each enclosing block.
	blocks      []string
	unseen      unknown
	initialized bool
	spent       int
}

func (p *powerShell) tasks(text string) {
	var document map[string]any
	if yaml.Unmarshal([]byte(text), &document) != nil {
		p.unseen = unparsed
	}
	for _, task := range list(document["tasks"]) {
		for _, input := range list(object(task)["inputs"]) {
			p.script(scalar(object(input)["content"]), scalar(object(input)["type"]) == "batch")
		}
	}
}

// psToken matches, in this order: a comment, a continued line, a here-string, a string, a word with any parameter's
// colon, and a single character. What is never closed takes the rest, so that no text is scanned again and again.
var psToken = regexp.MustCompile(`(?s)<#.*?(?:#>|\z)|#[^\n]*|` + "`\n" + `|@"\n.*?(?:\n"@|\z)|@'\n.*?(?:\n'@|\z)|'(?:[^']|'')*'|"(?:[^"` + "`" + `]|""|` + "`" + `.)*(?:"|\z)` +
	`|-\w+:|(?:\$\{[^{}\n]*\}|[^\s'"(){},;=|` + "`" + `])+|[^ \t]`)

var batchComment = regexp.MustCompile(`(?im)^\s*(rem\b|::).*`)

func (p *powerShell) script(text string, batch bool) {
	if p.spent += parseCost * len(text); p.spent > budget {
		p.machine[clusterKey] = string(tooLarge)
		return
	}
	if batch {
		text = batchComment.ReplaceAllString(text, "")
	}
	var words []string
	for _, token := range psToken.FindAllString(text+"\n", -1) {
		switch {
		case strings.HasPrefix(token, "#"), strings.HasPrefix(token, "<#"), token == "`\n":
		case token == "'":
			p.unseen = unparsed
		case token == "\n" && len(words) > 0 && slices.Contains([]string{"(", ","}, words[len(words)-1]):
		case slices.Contains([]string{"\n", ";", "{", "}"}, token):
			p.statement(words)
			p.delimit(token, words)
			words = nil
		default:
			words = append(words, token)
		}
	}
	if len(words) > 0 {
		p.unseen = unparsed
	}
}

func (p *powerShell) delimit(token string, statement []string) {
	if token == "{" && len(p.blocks) < mostDepth {
		p.blocks = append(p.blocks, strings.ToLower(at(statement, 0)))
	} else if token == "}" && len(p.blocks) > 0 {
		p.blocks = p.blocks[:len(p.blocks)-1]
	}
}

func at(words []string, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	return words[i]
}

var runsOther = regexp.MustCompile(`^(&|\.|iex|invoke-expression|invoke-command|start-process|powershell|call|cfn-init|.*\.(ps1|exe|bat|cmd))$`)

func (p *powerShell) statement(words []string) {
	switch first := strings.ToLower(at(words, 0)); {
	case strings.HasPrefix(first, "$") && at(words, 1) == "=":
		value := string(computed)
		if len(words) == 3 && strings.ContainsAny(words[2][:1], `'"$@`) {
			value = p.value(words[2])
		}
		p.set(p.vars, strings.Trim(first, "${}"), value)
	case strings.HasSuffix(first, "environment]::setenvironmentvariable"):
		if strings.Contains(strings.ToLower(at(words, len(words)-2)), "machine") {
			p.setMachine(p.value(at(words, 2)), p.argument(words, 4))
			return
		}
	case first == "setx" && slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, "/m") }):
		words = slices.DeleteFunc(words, func(word string) bool { return strings.EqualFold(word, "/m") })
		p.setMachine(p.value(at(words, 1)), p.value(at(words, 2)))
		return
	case first == "initialize-ecsagent":
		p.initialize(words)
		return
	}
	for _, word := range words {
		lower := strings.ToLower(word)
		if runsOther.MatchString(lower) || strings.Contains(lower, "ecs_cluster") || strings.Contains(lower, "initialize-ecsagent") {
			p.unseen = cmp.Or(p.unseen, unseen)
		}
	}
}

// argument is one of a method's, which is known only if it is a single word.
func (p *powerShell) argument(words []string, i int) string {
	if at(words, i+1) != "," {
		return string(computed)
	}
	return p.value(words[i])
}

func (p *powerShell) initialize(words []string) {
	p.initialized = true
	for i, word := range words {
		switch {
		case strings.EqualFold(strings.TrimSuffix(word, ":"), "-Cluster"):
			p.setMachine(clusterKey, p.value(at(words, i+1)))
		case strings.HasPrefix(word, "@"), i == 1 && !strings.HasPrefix(word, "-"): // Splatted, or by position.
			p.unseen = computed
		}
	}
}

func (p *powerShell) setMachine(name, value string) {
	p.set(p.machine, strings.ToUpper(name), value)
}

func (p *powerShell) set(in map[string]string, name, value string) {
	if slices.ContainsFunc(p.blocks, func(keyword string) bool { return keyword != "try" && keyword != "finally" }) {
		value = eitherValue(value, in[name])
	}
	in[name] = value
}

// psExpansion matches an escape, a doubled quote, or a variable in one of its three spellings.
var psExpansion = regexp.MustCompile("`(?s:.)" + `|""|\$\(\$[\w:]+\)|\$\{[^{}]*\}|\$[\w:]+|\$\(`)

func (p *powerShell) value(word string) string {
	switch {
	case word == "(" || strings.HasPrefix(word, "@") || word == "$" || strings.HasPrefix(word, "%"):
		return string(computed)
	case strings.HasPrefix(word, "'"):
		return strings.ReplaceAll(word[1:len(word)-1], "''", "'")
	case strings.HasPrefix(word, `"`):
		word = word[1 : len(word)-1]
	}
	return psExpansion.ReplaceAllStringFunc(word, func(match string) string {
		if match[0] != '$' {
			return match[1:]
		}
		value, set := p.vars[strings.ToLower(strings.Trim(match, "$(){}"))]
		if p.spent += len(value); !set || p.spent > budget {
			return string(computed)
		}
		return value
	})
}
