package migrate

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/convert"
	"cfn-ecs-capacity/internal/cfn/convert/source"
)

// maxBody is the largest template that CloudFormation takes without S3 (CloudFormation API Reference, UpdateStack).
const maxBody = 51_200

// quote keeps a text one word for a shell.
func quote(text string) string {
	quoted, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash) // Only a null byte cannot be quoted.
	return quoted
}

// aws is one call of the AWS CLI, with a line for each part.
func (m *migration) aws(first string, more ...string) string {
	if first += " --region " + quote(m.inv.Region); m.profile != "" {
		first += " --profile " + quote(m.profile)
	}
	return strings.Join(append([]string{"aws " + first}, more...), " \\\n  ")
}

// commands returns a script in which nothing runs after a failure. It has no comments, which zsh would try to run when pasted.
func (m *migration) commands(a *attempt) string {
	var script []string
	for _, name := range a.untagged {
		tag, _ := json.Marshal([]map[string]any{{ //nolint:errchkjson // These are texts and a boolean.
			"ResourceId": name, "ResourceType": "auto-scaling-group", "Key": tags.Manage, "Value": "true", "PropagateAtLaunch": false,
		}})
		script = append(script, m.aws("autoscaling create-or-update-tags", "--tags "+quote(string(tag))))
	}
	for _, s := range a.steps {
		script = append(script, m.deploy(s)...)
	}
	return strings.Join(script, " &&\n")
}

// deploy uses update-stack, which keeps the stack's tags, role and notifications when it is given none.
func (m *migration) deploy(s step) []string {
	const bucket = `"${BUCKET:?set it to an S3 bucket for the templates}"`
	root := m.root.deployed
	file, name := within(m.out, s.outputs[0]), "--stack-name "+quote(root.Name)
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	var calls []string
	body := "--template-body " + quote("file://"+file)
	if len(s.outputs) > 1 {
		packaged := filepath.Dir(file) + string(filepath.Separator) + fmt.Sprintf("packaged-%d.yml", s.number)
		calls = append(calls, m.aws("cloudformation package", "--s3-bucket "+bucket, "--template-file "+quote(file),
			"--output-template-file="+quote(packaged)))
		file = packaged
	}
	if len(s.outputs) > 1 || len(s.outputs[0].Text) > maxBody {
		key, domain := fmt.Sprintf("/%s-migration-%d", root.Name, s.number), "amazonaws.com"
		if m.inv.Partition == "aws-cn" {
			domain += ".cn"
		}
		calls = append(calls, m.aws("s3 cp", "- s3://"+bucket+quote(key)+" < "+quote(file)))
		body = `--template-url https://"$BUCKET"` + quote(".s3."+m.inv.Region+"."+domain+key)
	}
	options := []string{body}
	if capabilities := m.capabilities(s.outputs); len(capabilities) > 0 {
		options = append(options, "--capabilities "+strings.Join(capabilities, " "))
	}
	for i, p := range root.Parameters {
		lead := "--parameters "
		if i > 0 {
			lead = "  "
		}
		options = append(options, lead+quote("ParameterKey="+p.Key+",UsePreviousValue=true"))
	}
	return append(calls, m.aws("cloudformation update-stack "+name, options...), m.aws("cloudformation wait stack-update-complete "+name))
}

// capabilities adds to the stack's own what its templates need. A change set may have expanded a transform without any.
func (m *migration) capabilities(outputs []convert.Output) []string {
	var all []string
	for _, c := range m.root.deployed.Capabilities {
		all = append(all, quote(c))
	}
	for _, o := range outputs {
		doc, err := source.Parse(o.Text)
		if err != nil {
			continue
		}
		if doc.Root().Get("Transform").Exists() {
			all = append(all, "CAPABILITY_AUTO_EXPAND")
		}
		for _, r := range doc.Root().Get("Resources").Children() {
			if strings.HasPrefix(r.Get("Type").Text(), "AWS::IAM::") && !slices.Contains(all, "CAPABILITY_IAM") {
				all = append(all, "CAPABILITY_NAMED_IAM")
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
