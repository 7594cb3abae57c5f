package standin

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Account is where made-up values belong.
type Account struct{ Region, ID string }

// idKinds has the ids among the types of parameters (CloudFormation User Guide, "Supported AWS-specific parameter types").
var idKinds = map[string]string{
	"Subnet::Id": "subnet", "VPC::Id": "vpc", "SecurityGroup::Id": "sg", "Instance::Id": "i", "Volume::Id": "vol",
}

// Typed makes up the value of a parameter or a secret. A list has commas. Where the type says nothing, the name decides.
func (a Account) Typed(name, typeName string) string {
	value := a.ofType(name, typeName)
	if value == "" {
		value = cmp.Or(a.Named(name), Text(name))
	}
	if strings.Contains(typeName, "List") && !strings.Contains(value, ",") {
		return pair(value)
	}
	return value
}

func (a Account) ofType(name, typeName string) string {
	for part, kind := range idKinds {
		if strings.Contains(typeName, part) {
			return ID(kind, name, zoneOf(words(name)))
		}
	}
	switch {
	case strings.Contains(typeName, "Image::Id"):
		return Image(name)
	case strings.Contains(typeName, "AvailabilityZone"):
		return a.Region + string(rune('a'+zoneOf(words(name))))
	case strings.Contains(typeName, "HostedZone::Id"):
		return hostedZone(name)
	case strings.Contains(typeName, "KeyName"), strings.Contains(typeName, "GroupName"):
		return Text(name)
	case typeName == "AWS::SSM::Parameter::Name":
		return "/" + Text(name)
	}
	return ""
}

func hostedZone(name string) string { return fmt.Sprintf("Z0%016X", hash(name)) }

var wordForm = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+|\d+`)

// afterAcronym finds the end of VPC in VPCId, but not of ID in IDs.
var afterAcronym = regexp.MustCompile(`([A-Z])([A-Z](?:[a-rt-z]|s[a-z]))`)

// words turns PrivateSubnetIds and /private/subnet_ids into " private subnet ids".
func words(name string) string {
	return " " + strings.ToLower(strings.Join(wordForm.FindAllString(afterAcronym.ReplaceAllString(name, "$1 $2"), -1), " "))
}

// zoneOf spreads Subnet1, SubnetB and SubnetThree over the zones.
func zoneOf(words string) int {
	words = strings.TrimSuffix(words, " id")
	return map[string]int{"2": 1, "b": 1, "two": 1, "3": 2, "c": 2, "three": 2}[words[strings.LastIndex(words, " ")+1:]]
}

// ordinal may follow a noun, as in SubnetOneId.
const ordinal = `(?: (?:\d+|[a-f]|one|two|three))?`

func ending(nouns string) *regexp.Regexp {
	return regexp.MustCompile(` (?:` + nouns + `)` + ordinal + `(?: ids?)?` + ordinal + `(?: list)?$`)
}

// forms tells a value's form by the last words of its name. The first match counts.
var forms = []struct {
	name *regexp.Regexp
	make func(a Account, name string) string
}{
	{ending(`arns?`), Account.arn},
	{ending(`subnets?`), id("subnet")},
	{ending(`vpc`), id("vpc")},
	{ending(`security groups?|sgs?`), id("sg")},
	{ending(`file ?system`), id("fs")},
	{ending(`hosted zone(?: name id)?`), func(_ Account, name string) string { return hostedZone(name) }},
	{ending(`availability zones?|azs?`), func(a Account, name string) string { return a.ofType(name, "AvailabilityZone") }},
	{ending(`account`), func(a Account, _ string) string { return a.ID }},
	{ending(`region`), func(a Account, _ string) string { return a.Region }},
	{ending(`ipv 6 cidr(?: blocks?)?`), fixed("2001:db8:1234:1a00::/56")},
	{ending(`cidrs?(?: blocks?)?`), fixed("10.0.0.0/16")},
	{ending(`ipv 6 address(?:es)?`), fixed("2001:db8::10")},
	{ending(`ips?|ip(?:v 4)? address(?:es)?`), fixed("192.0.2.10")},
	{ending(`(?:repository|repo|image) ur[il]|(?:container|docker) image`), func(a Account, name string) string {
		return a.ID + ".dkr.ecr." + a.Region + ".amazonaws.com/" + Text(name)
	}},
	{ending(`ur[il]s?`), func(a Account, name string) string { return "https://" + a.host(name) + "/" }},
	{ending(`dns(?: name)?|domain(?: name)?|host ?name|host|end ?points?|address(?:es)?|name servers`), Account.host},
	{ending(`ports?`), fixed("8080")},
	{ending(`instance type`), fixed("m6i.large")},
	{ending(`memory(?: size)?`), fixed("512")},
	{ending(`cpu`), fixed("256")},
	{ending(`volume size|storage`), fixed("30")},
	{ending(`max(?:imum)? percent`), fixed("200")},
	{ending(`percent(?:age)?|target capacity`), fixed("100")},
	{ending(`seconds|minutes|timeout|period|cooldown|warmup|delay`), fixed("60")},
	{ending(`max(?:imum)?(?: (?:size|capacity|count))?`), fixed("10")},
	{ending(`min(?:imum)?|desired|size|capacity|count|weight|priority|version|iops|limit|number of \w+`), fixed("1")},
	{regexp.MustCompile(` (?:image|ami)\b`), func(_ Account, name string) string { return Image(name) }},
}

var (
	plural    = regexp.MustCompile(` (?:subnets|groups|sgs|zones|azs|arns|cidrs|blocks|ids|list)$`)
	imagePath = regexp.MustCompile(`^/aws/service/.*(?:ami|image)`)
)

// Named makes up a value of the form that a name such as PrivateSubnetIds or db/port suggests, or returns "".
func (a Account) Named(name string) string {
	if imagePath.MatchString(name) {
		return Image(name)
	}
	said := words(name)
	for _, f := range forms {
		switch {
		case !f.name.MatchString(said):
		case plural.MatchString(said):
			return pair(f.make(a, name))
		default:
			return f.make(a, name)
		}
	}
	return ""
}

var sizeForm = regexp.MustCompile(`^(?:\d+|\w+\.large)$`)

// Fit returns the number or the instance type that a property of this name needs, in the place of a made-up word.
func Fit(value, property string) (string, bool) {
	if !strings.HasPrefix(value, word+"-") {
		return "", false
	}
	fitted := Account{}.Named(property)
	return fitted, sizeForm.MatchString(fitted)
}

func fixed(value string) func(Account, string) string {
	return func(Account, string) string { return value }
}

func id(kind string) func(Account, string) string {
	return func(_ Account, name string) string { return ID(kind, name, zoneOf(words(name))) }
}

func (a Account) host(name string) string {
	return Text(name) + ".c0ffee123456." + a.Region + ".example.com"
}

// arnForms are those of the Service Authorization Reference, by a word in the name.
var arnForms = [][2]string{
	{" instance profile", "iam::{account}:instance-profile/{name}"},
	{" role", "iam::{account}:role/{name}"},
	{" policy", "iam::{account}:policy/{name}"},
	{" target group", "elasticloadbalancing:{region}:{account}:targetgroup/{name}/0123456789abcdef"},
	{" listener", "elasticloadbalancing:{region}:{account}:listener/app/{name}/0123456789abcdef/fedcba9876543210"},
	{" balancer", "elasticloadbalancing:{region}:{account}:loadbalancer/app/{name}/0123456789abcdef"},
	{" alb", "elasticloadbalancing:{region}:{account}:loadbalancer/app/{name}/0123456789abcdef"},
	{" cert", "acm:{region}:{account}:certificate/{name}"},
	{" secret", "secretsmanager:{region}:{account}:secret:{name}-AbCdEf"},
	{" key", "kms:{region}:{account}:key/{name}"},
	{" topic", "sns:{region}:{account}:{name}"},
	{" queue", "sqs:{region}:{account}:{name}"},
	{" bucket", "s3:::{name}"},
	{" function", "lambda:{region}:{account}:function:{name}"},
	{" cluster", "ecs:{region}:{account}:cluster/{name}"},
}

func (a Account) arn(name string) string {
	// The word that stands last decides: a ClusterRoleArn is a role's, and a RoleTopicArn a topic's.
	said, form, last := words(name), "service:{region}:{account}:resource/{name}", -1
	for _, f := range arnForms {
		if at := strings.LastIndex(said, f[0]); at > last {
			form, last = f[1], at
		}
	}
	return "arn:aws:" + strings.NewReplacer("{region}", a.Region, "{account}", a.ID, "{name}", Text(name)).Replace(form)
}
