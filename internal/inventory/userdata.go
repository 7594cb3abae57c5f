package inventory

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"cfn-ecs-capacity/internal/cfn/userdata"
	"cfn-ecs-capacity/internal/inventory/redact"
)

var formats = map[userdata.Format]string{userdata.Linux: "linux", userdata.Bottlerocket: "bottlerocket", userdata.Windows: "windows"}

// standInMark is followed by the UserData that a stand-in is for.
const standInMark = "# stands in for "

var standInLine = regexp.MustCompile(`(?m)^` + standInMark + `([A-Za-z0-9+/=]+)$`)

func readUserData(salt redact.Salt, data []byte, metadata userdata.Metadata) (u UserData) {
	if match := standInLine.FindSubmatch(data); match != nil {
		if text, err := base64.StdEncoding.DecodeString(string(match[1])); err == nil && json.Unmarshal(text, &u) == nil {
			return u
		}
	}
	agent := userdata.Read(data, metadata)
	return UserData{
		Digest: salt.Text(string(data)), Format: formats[agent.Format], Cluster: agent.Cluster, Unknown: agent.Unknown,
		Attributes: agent.Attributes, StopTimeout: agent.StopTimeout, SpotDraining: agent.SpotDraining,
		MayInstall: agent.MayInstall, NoShebang: agent.NoShebang,
	}
}

// StandIn returns user data, not in base64, that tells the ECS agent what the real one did. Read makes this very UserData
// of it again.
func (u UserData) StandIn() string {
	if u.Digest == "" {
		return ""
	}
	kept, _ := json.Marshal(u) // It has only strings, numbers and booleans.
	mark := standInMark + base64.StdEncoding.EncodeToString(kept) + "\n"
	switch u.Format {
	case formats[userdata.Bottlerocket]:
		return mark + u.bottlerocket()
	case formats[userdata.Windows]:
		return "<powershell>\n" + mark + u.powershell() + "</powershell>\n"
	}
	return "#!/bin/bash\n" + mark + u.shell()
}

// settings are the agent's variables, each with its value.
func (u UserData) settings() [][2]string {
	var settings [][2]string
	add := func(set bool, name, value string) {
		if set {
			settings = append(settings, [2]string{name, value})
		}
	}
	attributes, _ := json.Marshal(u.Attributes)
	add(u.Cluster != "", "ECS_CLUSTER", u.Cluster)
	add(len(u.Attributes) > 0, "ECS_INSTANCE_ATTRIBUTES", string(attributes))
	add(u.StopTimeout > 0, "ECS_CONTAINER_STOP_TIMEOUT", u.StopTimeout.String())
	add(u.SpotDraining, "ECS_ENABLE_SPOT_INSTANCE_DRAINING", "true")
	return settings
}

func (u UserData) shell() string {
	var script strings.Builder
	if u.MayInstall {
		script.WriteString("yum install -y ecs-init\n")
	}
	script.WriteString("cat >> /etc/ecs/ecs.config <<'END'\n")
	for _, setting := range u.settings() {
		script.WriteString(setting[0] + "=" + setting[1] + "\n")
	}
	script.WriteString("END\n")
	if u.Unknown != "" {
		script.WriteString("echo ECS_CLUSTER=$(cat /etc/cluster) >> /etc/ecs/ecs.config\n")
	}
	return script.String()
}

func (u UserData) powershell() string {
	var script strings.Builder
	for _, setting := range u.settings() {
		fmt.Fprintf(&script, "[Environment]::SetEnvironmentVariable('%s', '%s', 'Machine')\n", setting[0], strings.ReplaceAll(setting[1], "'", "''"))
	}
	switch {
	case u.Unknown != "":
		script.WriteString("Initialize-ECSAgent -Cluster (Get-Content cluster)\n")
	case u.Cluster != "":
		script.WriteString("Initialize-ECSAgent -Cluster '" + u.Cluster + "'\n")
	}
	return script.String()
}

func (u UserData) bottlerocket() string {
	ecs := map[string]any{"enable-spot-instance-draining": u.SpotDraining, "container-stop-timeout": u.StopTimeout.String()}
	settings := map[string]any{"ecs": ecs}
	if len(u.Attributes) > 0 {
		ecs["instance-attributes"] = u.Attributes
	}
	if u.Unknown != "" {
		settings["bootstrap-containers"] = map[string]any{"unknown": map[string]any{"mode": "once"}}
	} else {
		ecs["cluster"] = u.Cluster
	}
	text, _ := toml.Marshal(map[string]any{"settings": settings})
	return string(text)
}
