package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

// In the tables, FILE is the agent's file, and the outcome is a cluster's name, "" for none, or an unknown.
func expandFile(text string) []byte { return []byte(strings.ReplaceAll(text, "FILE", configFile)) }

func check(t *testing.T, want unknown, text string, metadata Metadata) {
	t.Helper()
	agent := Read(expandFile(text), metadata)
	if !known(string(want)) {
		want = unknown("?" + want.reason())
	}
	if agent.Unknown != "" {
		agent.Cluster += "?" + agent.Unknown
	}
	assert.Equal(t, string(want), agent.Cluster, text)
}

var scripts = map[unknown][]string{
	"shop": {
		`echo ECS_CLUSTER=shop >> FILE`,
		`echo 'ECS_CLUSTER=arn:aws:ecs:us-east-1:123456789012:cluster/shop' >FILE`,
		`echo ECS_CLUSTER="shop" >> "FILE" # the cluster`,
		`A=sh; export B="${A}op"; F=/etc/ecs; echo "ECS_CLUSTER=$B" >> $F/ecs.config`,
		`echo ECS_CLUSTER=${NAME:-shop} >> FILE`,
		`: "${NAME:=shop}"; echo ECS_CLUSTER=$NAME >> FILE`,
		`NAME=$(echo shop); echo ECS_CLUSTER=$NAME >> FILE`,
		`printf '%s=%s\n' ECS_LOGLEVEL info ECS_CLUSTER shop > FILE`,
		`echo -e "ECS_LOGLEVEL=info\nECS_CLUSTER=shop" > FILE`,
		`echo -n ECS_CLUSTER= > FILE; echo shop >> FILE`,
		"N=shop\ncat <<EOF >> FILE\nECS_CLUSTER=$N\nEOF",
		"cat > FILE <<-'EOF'\n\tECS_CLUSTER=shop\n\t# ECS_CLUSTER=old\n\tEOF",
		"sudo tee -a FILE > /dev/null <<< ECS_CLUSTER=shop",
		`echo ECS_CLUSTER=shop | sudo -u root tee --append FILE`,
		`sudo bash -ec 'echo ECS_CLUSTER=shop >> FILE'`,
		`export N=shop; /bin/sh -c 'echo ECS_CLUSTER=$N >> FILE'`,
		"sudo -s <<EOF\necho ECS_CLUSTER=shop >> FILE\nEOF",
		`N=shop bash -c 'echo ECS_CLUSTER=$N >> FILE'`,
		`{ echo A=1; echo ECS_CLUSTER=shop; echo ECS_CLUSTER=log >&2; } >> FILE`,
		`put() { local line="$1=$2"; echo "$line" >> FILE; }; main() { put "$@"; }; main ECS_CLUSTER shop`,
		`echo ECS_CLUSTER=old >> FILE; echo ECS_CLUSTER=shop >> FILE`,
		`mkdir -p /etc/ecs && cd /etc/ecs && echo ECS_CLUSTER=shop > ecs.config || exit 1`,
		`echo ECS_CLUSTER=shop > /tmp/c; mv /tmp/c FILE; chmod 600 FILE; cat FILE`,
		`for s in A=1 ECS_CLUSTER=shop; do echo $s; done > FILE`,
		`if [ "prod" = prod ]; then N=shop; else N=test; fi; echo ECS_CLUSTER=$N >> FILE`,
		`if [[ -z "" && a != a ]]; then N=test; else N=shop; fi; echo ECS_CLUSTER=$N >> FILE`,
		`case prod in dev) N=test;; pro*|x) N=shop;; *) N=other;; esac; echo ECS_CLUSTER=$N >> FILE`,
		`echo ECS_CLUSTER=shop >> FILE; if lspci | grep -q NVIDIA; then echo ECS_ENABLE_GPU_SUPPORT=true >> FILE; fi`,
		`if [ -f /a ]; then echo ECS_CLUSTER=shop > FILE; else echo ECS_CLUSTER=shop >> FILE; fi`,
		`if ! yum install -y jq; then exit 1; fi; echo ECS_CLUSTER=shop >> FILE`,
		`until curl -s localhost; do sleep 1; done; echo ECS_CLUSTER=shop >> FILE`,
		`while true; do [ -e /dev/b ] && break; done; echo ECS_CLUSTER=shop >> FILE`,
		`exec > >(tee /var/log/boot.log) 2>&1; echo ECS_CLUSTER=shop >> FILE; curl -s https://example.com/monitor.sh | bash`,
		`echo ECS_CLUSTER=shop >> FILE; echo "ECS_ENGINE_AUTH_DATA=$(aws ssm get-parameter --name a)" >> FILE`,
		`echo ECS_CLUSTER=shop >> FILE; sed -i '/ECS_LOGLEVEL/d' FILE`,
		"cat > /opt/join.sh <<'EOF'\n#!/bin/sh\necho ECS_CLUSTER=$1 >> FILE\nEOF\nchmod +x /opt/join.sh; /opt/join.sh shop",
		`echo N=shop > /etc/names; . /etc/names; echo ECS_CLUSTER=$N >> FILE`,
		`echo RUNTX0NMVVNURVI9c2hvcAo= | base64 -d > FILE`,
		`echo ECS_CLUSTER=shop > /var/lib/ecs/ecs.config`,
	},
	"": {
		``,
		`# echo ECS_CLUSTER=shop >> FILE`,
		`echo '# ECS_CLUSTER=shop' >> FILE`,
		`echo ECS_CLUSTER=shop`,
		`echo "ECS_CLUSTER=shop >> FILE"`,
		`export ECS_CLUSTER=shop`,
		`echo ECS_CLUSTER=shop >> /etc/ecs/ecs.conf`,
		`echo ECS_CLUSTER=shop 2>> FILE`,
		`echo export ECS_CLUSTER=shop >> FILE`,
		`echo ECS_CLUSTER=$MISSPELT >> FILE`,
		`echo ECS_CLUSTER=shop >> FILE; echo ECS_LOGLEVEL=info > FILE`,
		`echo ECS_CLUSTER=shop >> FILE; rm -f FILE`,
		`N=shop; bash -c 'echo ECS_CLUSTER=$N >> FILE'`,
		`export N=shop; sudo bash -c 'echo ECS_CLUSTER=$N >> FILE'`,
		`(N=shop); echo ECS_CLUSTER=$N >> FILE`,
		`join() { echo ECS_CLUSTER=shop >> FILE; }`,
		`exit 0; echo ECS_CLUSTER=shop >> FILE`,
		`false && echo ECS_CLUSTER=shop >> FILE`,
		`yum update -y; systemctl restart docker; /opt/aws/bin/cfn-signal -e $?`,
	},
	computed: {
		`echo ECS_CLUSTER=$(aws ssm get-parameter --name cluster) >> FILE`,
		"N=`cat /etc/name`; echo ECS_CLUSTER=shop-$N >> FILE",
		`A=$(hostname); echo ECS_CLUSTER=${A:5} >> FILE`,
		`. /etc/profile.d/site.sh; echo ECS_CLUSTER=$N >> FILE`,
		`echo ECS_CLUSTER=shop > FILE; curl -s https://example.com/config >> FILE`,
		`echo ECS_CLUSTER=shop >> $(ls /etc/ecs/*)`,
		`echo ECS_CLUSTER=$(echo ~root) >> FILE`,
	},
	unseen: {
		`curl -s https://example.com/join.sh | bash`,
		`aws s3 cp s3://b/join.sh /tmp/join.sh; /tmp/join.sh`,
		`ansible-pull -U https://example.com/hosts.git`,
		`docker run -e ECS_CLUSTER=shop amazon/amazon-ecs-agent`,
		`echo Environment=ECS_CLUSTER=shop > /etc/systemd/system/ecs.service.d/a.conf`,
		`cfn-init -s shop -r Launch`,
	},
	undecided: {
		`systemctl is-active ecs && exit; echo ECS_CLUSTER=shop >> FILE`,
		`[ -f /a ] && echo ECS_CLUSTER=shop >> FILE`,
		`if grep -q a /b; then N=shop; else N=test; fi; echo ECS_CLUSTER=$N >> FILE`,
		`if [ -f /a ]; then echo ECS_CLUSTER=test >> FILE; exit 0; fi; echo ECS_CLUSTER=shop >> FILE`,
		`f() { [ -f /a ] && return; N=shop; }; N=test; f; echo ECS_CLUSTER=$N >> FILE`,
	},
	edited: {
		`exec >> FILE; echo ECS_CLUSTER=shop`,
		`aws s3 cp s3://b/ecs.config FILE`,
		`aws s3 cp s3://b/ecs.config /etc/ecs/`,
		`echo ECS_CLUSTER=NAME > FILE; sed -i s/NAME/shop/ FILE`,
	},
	malformed: {"N=shop\ncat >> FILE <<'EOF'\nECS_CLUSTER=$N\nEOF", `echo 'ECS_CLUSTER="shop"' >> FILE`},
	unparsed:  {`if true; then echo ECS_CLUSTER=shop >> FILE`},
	tooLarge: {
		`f() { f; f; }; f`,
		`A=x; for i in {1..99}; do A=$A$A; done`,
		`for a in {1..999}; do for b in {1..999}; do :; done; done`,
		`echo x > /a; for i in {1..99}; do cat /a /a >> /a; done`,
		strings.Repeat("#", MaxBytes),
	},
}

func TestShell(t *testing.T) {
	for want, texts := range scripts {
		for _, text := range texts {
			check(t, want, "#!/bin/bash -xe\n"+text+"\n", nil)
		}
	}
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(expandFile(text))
	w.Close()
	return out.String()
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString(expandFile(text)) }

// message takes parts that each begin with their headers.
func message(parts ...string) string {
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"==B==\"\n\n--==B==\nContent-Type: " +
		strings.Join(parts, "\n--==B==\nContent-Type: ") + "\n--==B==--\n"
}

const (
	joinShop = "#!/bin/sh\necho ECS_CLUSTER=shop >> FILE\n"
	joinOld  = "#!/bin/sh\necho ECS_CLUSTER=old >> FILE\n"
	runShop  = "runcmd: [echo ECS_CLUSTER=shop >> FILE]"
)

var documents = map[unknown][]string{
	"shop": {
		"\ufeff" + strings.ReplaceAll(joinShop, "\n", "\r\n"),
		zipped(joinShop),
		"#cloud-config\nwrite_files:\n- {path: FILE, content: ECS_CLUSTER=shop}",
		"#cloud-config\nwrite_files:\n- {path: FILE, encoding: gz+b64, content: " + encoded(zipped("ECS_CLUSTER=shop")) + "}",
		"#cloud-config\nwrite_files:\n- {path: FILE, content: A=1, append: true}\nbootcmd: [echo ECS_CLUSTER=shop > FILE]",
		"#cloud-config\nruncmd:\n- N=shop\n- echo ECS_CLUSTER=$N >> FILE\nwrite_files:\n- {path: FILE, content: \"ECS_CLUSTER=old\\n\"}",
		"#cloud-config\nbootcmd:\n- [cloud-init-per, once, join, sh, -c, \"echo 'ECS_CLUSTER=shop' >> FILE\"]",
		message("text/x-shellscript\n\n"+joinShop, "text/cloud-boothook\n\n"+joinOld),
		message("text/cloud-config\n\n"+runShop, "text/x-shellscript\n\n"+joinOld),
		message("text/cloud-config\n\n"+runShop, "text/cloud-config\nMerge-Type: list(append)\n\nruncmd: [date]"),
		message("application/x-gzip\nContent-Transfer-Encoding: base64\n\n" + encoded(zipped(joinShop))),
		strings.ReplaceAll(message("text/x-shellscript; charset=\"us-ascii\"\n\n"+joinShop), "\n", "\r\n"),
		strings.TrimSuffix(message("text/x-shellscript\n\n"+joinShop), "--==B==--\n"),
		strings.TrimSuffix(message("text/x-shellscript\n\n"+joinShop), "--\n"),
		message("text/cloud-boothook\n#!/bin/sh\n\ndate", "text/x-shellscript\n"+joinShop),
		"#!/bin/bash\n[settings.ecs]\ncluster = 'shop'",
		"# Hosts\n\n[settings.ecs]\ncluster = 'shop'",
		"settings.ecs.cluster = \"shop\"",
		"[settings]\nmotd = 'a'\n[settings.ecs]\r\n\"cluster\" = \"shop\"\r\n",
		"<powershell>\nImport-Module ECSTools\nInitialize-ECSAgent -Cluster 'shop' -EnableTaskIAMRole\n</powershell>\n<persist>true</persist>",
		"<PowerShell>$A = 'sh'; $Name = \"${a}op\"\ninitialize-ecsagent `\n  -cluster:$name</PowerShell>",
		"<powershell>try { Initialize-ECSAgent -Cluster shop } catch { exit 1 }</powershell>",
		"<powershell>[Environment]::SetEnvironmentVariable(\"ECS_CLUSTER\", \"shop\", \"Machine\")\nInitialize-ECSAgent</powershell>",
		"<powershell>$env:ECS_CLUSTER = 'shop'; Initialize-ECSAgent -Cluster \"$($env:ECS_CLUSTER)\"</powershell>",
		"<script>\nsetx /M ECS_CLUSTER shop\nrem setx /M ECS_CLUSTER old\n</script>",
		"version: 1.0\ntasks:\n- task: executeScript\n  inputs:\n  - {type: powershell, content: Initialize-ECSAgent -Cluster shop}",
	},
	"": {
		"#cloud-config\n# " + runShop,
		"#cloud-config\nwrite_files:\n- {path: /etc/other, content: ECS_CLUSTER=shop}",
		message("text/cloud-config\n\n"+runShop, "text/cloud-config\n\nruncmd: [date]"),
		"[settings.ecs]\n# cluster = 'shop'",
		"[settings.kubernetes]\ncluster = 'shop'",
		"<powershell>\n# Initialize-ECSAgent -Cluster shop\n<# Initialize-ECSAgent -Cluster shop #>\n</powershell>",
	},
	computed: {
		"<powershell>$n = (Get-SSMParameter -Name a).Value; Initialize-ECSAgent -Cluster $n</powershell>",
		"<powershell>Initialize-ECSAgent @options</powershell>",
	},
	unseen: {
		"#include\nhttps://example.com/join", "#!/usr/bin/env python3\nprint(1)",
		"[settings.bootstrap-containers.join]\nsource = 'example/join'", `<powershell>C:\join.ps1</powershell>`,
	},
	undecided: {"<powershell>if (Test-Path a) { Initialize-ECSAgent -Cluster shop }</powershell>"},
	unparsed: {"#cloud-config\nruncmd: [", "[settings.ecs]\ncluster = shop", "\x1f\x8bno", "<powershell>Initialize-ECSAgent -Cluster shop",
		`<powershell>Initialize-ECSAgent -Cluster "shop</powershell>`},
	tooLarge: {zipped(strings.Repeat("#", MaxBytes+1))},
}

func TestFormats(t *testing.T) {
	for want, texts := range documents {
		for _, text := range texts {
			check(t, want, text, nil)
		}
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<powershell>Initialize-ECSAgent -Cluster shop</powershell>")
	require.NoError(t, err)
	check(t, "shop", wide, nil)
}

const resources = `
Files: {config: {files: {FILE: {content: "ECS_CLUSTER={{name}}", context: {name: shop}}}}}
Fetched: {config: {files: {FILE: {source: "https://example.com/config"}}}}
Commands:
  config:
    files: {FILE: {content: "ECS_CLUSTER=old\n"}}
    commands:
      b: {command: echo ECS_CLUSTER=$N >> ecs.config, env: {N: shop}, cwd: /etc/ecs}
      a: {command: [sh, -c, echo ECS_CLUSTER=older >> FILE]}
      c: {command: echo ECS_CLUSTER=never >> FILE, test: test a = b}
Sets:
  configSets: {default: [other], all: [other, {ConfigSet: join}], join: [shop], circle: [{ConfigSet: circle}]}
  other: {commands: {a: {command: date}}}
  shop: {commands: {a: {command: "#!/bin/bash\necho ECS_CLUSTER=shop >> FILE"}}}
`

func metadataOf(t testing.TB) Metadata {
	var inits map[string]any
	require.NoError(t, yaml.Unmarshal(expandFile(resources), &inits))
	return func(stack, resource string) (map[string]any, bool) {
		return map[string]any{"AWS::CloudFormation::Init": inits[resource]}, stack == "app"
	}
}

func TestCfnInit(t *testing.T) {
	for args, want := range map[string]unknown{
		"-v --stack app --resource Files --region us-east-1": "shop",
		"--stack=app --resource=Commands &":                  "shop",
		"-s app -r Sets -c all":                              "shop",
		"-s app -r Sets --configset default,join":            "shop",
		"-s app -r Sets":                                     "",
		"-s app -r Misspelt":                                 "",
		"-s app -r Fetched":                                  edited,
		"-s app -r Sets -c circle":                           tooLarge,
		"-s elsewhere -r Files":                              unseen,
		"-s $(stack-name) -r Files":                          unseen,
	} {
		check(t, want, "#!/bin/bash\n/opt/aws/bin/cfn-init "+args, metadataOf(t))
	}
	check(t, "", "#!/bin/bash\n# cfn-init -s app -r Files", metadataOf(t))
}

func TestOtherSettings(t *testing.T) {
	for format, text := range map[Format]string{
		Linux: "#!/bin/sh\nT=gold\ncat >> FILE <<EOF\nECS_CONTAINER_STOP_TIMEOUT=90s\nECS_ENABLE_SPOT_INSTANCE_DRAINING=true\nEOF\n" +
			`A={\"tier\":\"$T\",\"zone\":\"$(ec2-metadata -z)\"}; echo ECS_INSTANCE_ATTRIBUTES=$A >> FILE`,
		Bottlerocket: "[settings.ecs]\ncontainer-stop-timeout = '90s'\nenable-spot-instance-draining = true\ninstance-attributes.tier = 'gold'",
		Windows: "<powershell>[Environment]::SetEnvironmentVariable('ECS_CONTAINER_STOP_TIMEOUT', '90s', 'Machine')\n" +
			"[System.Environment]::SetEnvironmentVariable('ECS_ENABLE_SPOT_INSTANCE_DRAINING', 'true', [EnvironmentVariableTarget]::Machine)\n" +
			"[Environment]::SetEnvironmentVariable('ECS_INSTANCE_ATTRIBUTES', \"{`\"tier`\":\"\"gold\"\"}\", 'Machine')</powershell>",
	} {
		want := Agent{Format: format, StopTimeout: 90 * time.Second, SpotDraining: true, Attributes: map[string]string{"tier": "gold"}}
		assert.Equal(t, want, Read(expandFile(text), nil))
	}
	assert.Equal(t, Agent{}, Read([]byte(" \n"), nil))
	assert.Equal(t, Agent{Format: Linux, NoShebang: true, MayInstall: true}, Read([]byte("dnf install -y ecs-init"), nil))
}

// Whatever the input, nothing comes out but a cluster's name or one of the fixed reasons.
func FuzzRead(f *testing.F) {
	for want, texts := range scripts {
		if want != tooLarge {
			f.Add(expandFile("#!/bin/sh\n" + strings.Join(texts[:min(len(texts), 20)], "\n")))
			f.Add(expandFile(texts[len(texts)/2]))
		}
	}
	for _, texts := range documents {
		for _, text := range texts {
			f.Add(expandFile(text))
		}
	}
	f.Add([]byte("cfn-init -s app -r Sets -c all"))
	metadata, allowed := metadataOf(f), []string{""}
	for _, reason := range reasons {
		allowed = append(allowed, reason)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		agent := Read(data, metadata)
		require.Contains(t, allowed, agent.Unknown)
		require.Regexp(t, `^[\w-]*$`, agent.Cluster)
		require.False(t, agent.Cluster != "" && agent.Unknown != "")
		require.Equal(t, agent, Read(data, metadata))
	})
}
