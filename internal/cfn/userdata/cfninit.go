package userdata

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// cfnInit plays the AWS::CloudFormation::Init of the resource that the arguments name.
func (sh *shell) cfnInit(args []string) {
	stack, resource := option(args, "-s", "--stack"), option(args, "-r", "--resource")
	sets := cmp.Or(option(args, "-c", "--configsets"), "default")
	if sh.metadata == nil || resource == "" || !known(stack, resource, sets) || !sh.spend(MaxBytes) {
		sh.runUnseen(unseen)
		return
	}
	metadata, found := sh.metadata(stack, resource)
	if !found {
		sh.runUnseen(unseen)
		return
	}
	for set := range strings.SplitSeq(sets, ",") {
		sh.configSet(object(metadata["AWS::CloudFormation::Init"]), strings.TrimSpace(set))
	}
}

// option returns the value of the last such option. Python's parser takes any clear start of a long name.
func option(args []string, short, long string) (value string) {
	for i, arg := range args {
		name, attached, hasValue := strings.Cut(arg, "=")
		switch {
		case arg != short && strings.HasPrefix(arg, short):
			value = arg[len(short):]
		case arg != short && (len(name) < len("--xxx") || !strings.HasPrefix(long, name)):
		case hasValue:
			value = attached
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}

// configSet takes the key config for the default set of metadata that has no configSets.
func (h *host) configSet(init map[string]any, name string) {
	defer h.leave()
	if !h.enter() {
		return
	}
	if init["configSets"] == nil && name == "default" {
		h.config(object(init["config"]))
	}
	for _, item := range list(object(init["configSets"])[name]) {
		if inner := object(item); inner != nil {
			h.configSet(init, scalar(inner["ConfigSet"]))
		} else if h.spend(stepCost) {
			h.config(object(init[scalar(item)]))
		}
	}
}

// config does packages, sources, files and then commands, those in the order of their names.
func (h *host) config(config map[string]any) {
	for _, packages := range object(config["packages"]) {
		h.install(slices.Collect(maps.Keys(object(packages))))
	}
	for folder := range object(config["sources"]) {
		if resolve("/", folder) == configFolder {
			h.putFile(configFile, edited.line(), true)
		}
	}
	files := object(config["files"])
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := object(files[name])
		h.putFile(name, h.render(h.content(file), object(file["context"])), false)
	}
	commands := object(config["commands"])
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		h.initCommand(object(commands[name]))
	}
}

var mustacheTag = regexp.MustCompile(`\{\{\{?[^{}]*\}\}\}?`)

// render fills in the plain tags of a Mustache template.
func (h *host) render(text string, context map[string]any) string {
	if context == nil {
		return text
	}
	return mustacheTag.ReplaceAllStringFunc(text, func(tag string) string {
		if value := scalar(context[strings.Trim(tag, "{} ")]); value != "" && h.spend(len(value)) {
			return value
		}
		return string(computed)
	})
}

func (h *host) initCommand(command map[string]any) {
	sh := h.newShell()
	sh.dir = resolve("/", scalar(command["cwd"]))
	for name, value := range object(command["env"]) {
		sh.vars[name] = variable{value: scalar(value), exported: true}
	}
	run := func(key string) status {
		return sh.subshell(func(sub *shell) status { return sub.source(commandLine(command[key]), streams{}) })
	}
	test := succeeded
	if command["test"] != nil {
		test = run("test").tested()
	}
	sh.branch(test, func() status { return run("command") }, nothing)
}
