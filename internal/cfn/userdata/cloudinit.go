package userdata

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mostParts bounds the parts of a MIME message, nested ones included.
const mostParts = 100

// cloudInit is user data sorted by when cloud-init acts on it.
type cloudInit struct {
	*host
	parts     int
	boothooks []string
	config    map[string]any
	scripts   []script
}

// script is one of the files that cloud-init runs last, in the order of their names.
type script struct{ name, text string }

func readLinux(text string, metadata Metadata) Agent {
	c := &cloudInit{host: newHost(metadata), config: map[string]any{}}
	noShebang := !c.add(text, textproto.MIMEHeader{})
	if noShebang {
		c.scripts = append(c.scripts, script{text: text})
	}
	c.boot()
	agent := c.settings().agent(Linux)
	agent.MayInstall, agent.NoShebang = c.mayInstall, noShebang
	return agent
}

var multipartHeader = regexp.MustCompile(`(?i)\A\s*(?:[\w-]+:.*\n)*content-type:\s*multipart/`)

func isMultipart(text string) bool { return multipartHeader.MatchString(text) }

// add takes one part, and reports whether it is in a format that cloud-init knows.
func (c *cloudInit) add(text string, header textproto.MIMEHeader) bool {
	kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	start := strings.TrimSpace(text)
	begins := func(prefix string) bool { return strings.HasPrefix(start, prefix) }
	switch {
	case strings.HasPrefix(kind, "multipart/"):
		c.addParts(text, parameters["boundary"])
	case isMultipart(text):
		c.addMessage(strings.TrimLeft(text, " \t\r\n"))
	case kind == "text/cloud-boothook", begins("#cloud-boothook"):
		c.boothooks = append(c.boothooks, text)
	case kind == "text/x-include-url", kind == "text/jinja2", begins("#include"), begins("## template:"),
		begins("#cloud-config-"), begins("#part-handler"), begins("#upstart-job"), kind == "text/upstart-job":
		c.runUnseen(unseen)
	case kind == "text/cloud-config", begins("#cloud-config"):
		c.addConfig(text, header.Get("Merge-Type")+header.Get("X-Merge-Type"))
	case strings.HasPrefix(kind, "text/x-shellscript"), begins("#!"):
		_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
		c.scripts = append(c.scripts, script{cmp.Or(disposition["filename"], fmt.Sprintf("part-%03d", c.parts)), text})
	default:
		return false
	}
	return true
}

func (c *cloudInit) addMessage(text string) {
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err != nil || c.parts > mostParts {
		c.runUnseen(unparsed)
		return
	}
	c.addPart(message.Body, textproto.MIMEHeader(message.Header))
}

// headersThenScript matches a part that has no empty line after its headers.
var headersThenScript = regexp.MustCompile(`(?m)^(--.*\n(?:[\w-]+:.*\n)+)#`)

// addParts forgives that, and a missing last boundary, as Python's parser does.
func (c *cloudInit) addParts(body, boundary string) {
	body = headersThenScript.ReplaceAllString(body, "$1\n#")
	parts := multipart.NewReader(strings.NewReader(body+"\n--"+boundary+"--\n"), boundary)
	for c.parts <= mostParts {
		part, err := parts.NextPart()
		if err == io.EOF { // Wrapped, it means that the message was cut short.
			return
		}
		if err != nil {
			break
		}
		c.addPart(part, part.Header)
	}
	c.runUnseen(unparsed)
}

func (c *cloudInit) addPart(body io.Reader, header textproto.MIMEHeader) {
	c.parts++
	if strings.EqualFold(header.Get("Content-Transfer-Encoding"), "base64") {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	data, err := io.ReadAll(body)
	text, problem := string(data), unknown("")
	if !strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "multipart/") {
		text, problem = decode(data)
	}
	if err != nil || problem != "" || !c.spend(parseCost*len(text)) {
		c.runUnseen(cmp.Or(problem, unparsed))
		return
	}
	c.add(text, header)
}

// addConfig lets a later part's list replace an earlier one's, unless the part asks to append.
func (c *cloudInit) addConfig(text, merge string) {
	var config map[string]any
	if yaml.Unmarshal([]byte(text), &config) != nil {
		c.runUnseen(unparsed)
		return
	}
	appends := strings.Contains(merge, "append") || config["merge_how"] != nil || config["merge_type"] != nil
	for key, value := range config {
		if appends {
			value = slices.Concat(list(c.config[key]), list(value))
		}
		c.config[key] = value
	}
	// These hand the host to another tool.
	for _, key := range []string{"rancher", "coreos", "ansible", "chef", "puppet", "salt_minion"} {
		if config[key] != nil {
			c.runUnseen(unseen)
		}
	}
}

func (c *cloudInit) boot() {
	for _, text := range c.boothooks {
		c.start(text)
	}
	c.start(c.commands("bootcmd"))
	c.writeFiles(false)
	c.install(scalars(c.config["packages"]))
	c.writeFiles(true)
	c.scripts = append(c.scripts, script{"runcmd", c.commands("runcmd")})
	slices.SortStableFunc(c.scripts, func(a, b script) int { return cmp.Compare(a.name, b.name) })
	for _, s := range c.scripts {
		c.start(s.text)
	}
}

// commands makes one script of a list, whose items are lines of shell or lists of arguments.
func (c *cloudInit) commands(key string) string {
	var lines strings.Builder
	for _, item := range list(c.config[key]) {
		if line := commandLine(item); c.spend(len(line) + stepCost) {
			lines.WriteString(line + "\n")
		}
	}
	return lines.String()
}

func commandLine(command any) string {
	if _, isList := command.([]any); !isList {
		return scalar(command)
	}
	var line strings.Builder
	for _, argument := range scalars(command) {
		if line.Len() <= MaxBytes { // Aliases in YAML can repeat a long argument. The script is then too large anyway.
			line.WriteString("'" + strings.ReplaceAll(argument, "'", `'\''`) + "' ")
		}
	}
	return line.String()
}

func (c *cloudInit) writeFiles(deferred bool) {
	for _, item := range list(c.config["write_files"]) {
		file := object(item)
		if isTrue(file["defer"]) == deferred && !c.exhausted() {
			c.putFile(scalar(file["path"]), c.content(file), isTrue(file["append"]))
		}
	}
}

func isTrue(value any) bool {
	is, _ := strconv.ParseBool(scalar(value))
	return is || strings.EqualFold(scalar(value), "yes")
}

// content is that of a file of cloud-config or of cfn-init.
func (h *host) content(file map[string]any) string {
	text, isText := file["content"].(string)
	if file["source"] != nil || !isText && file["content"] != nil {
		return edited.line()
	}
	h.spend(len(text))
	if strings.Contains(scalar(file["encoding"]), "64") {
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return unparsed.line()
		}
		text = string(data)
	}
	text, problem := decode([]byte(text))
	if problem != "" {
		h.spend(MaxBytes)
	}
	return text + string(problem)
}
