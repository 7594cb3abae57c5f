package native

import (
	"regexp"
	"strings"

	"cfn-ecs-capacity/internal/cfn/standin"
)

// attributeForms has the attributes that templates take apart most, as the Template Reference shows them under each
// type's "Return values".
var attributeForms = map[string]string{
	"AWS::ElasticLoadBalancingV2::LoadBalancer.DNSName": "{name}-1234567890.{region}.elb.amazonaws.com",
	"AWS::ElasticLoadBalancing::LoadBalancer.DNSName":   "{name}-1234567890.{region}.elb.amazonaws.com",
	"AWS::ECR::Repository.RepositoryUri":                "{account}.dkr.ecr.{region}.amazonaws.com/{name}",
	"AWS::SQS::Queue.QueueUrl":                          "{id}",
	"AWS::S3::Bucket.DomainName":                        "{name}.s3.amazonaws.com",
	"AWS::S3::Bucket.RegionalDomainName":                "{name}.s3.{region}.amazonaws.com",
	"AWS::S3::Bucket.WebsiteURL":                        "http://{name}.s3-website-{region}.amazonaws.com",
	"AWS::CloudFront::Distribution.DomainName":          "d111111abcdef8.cloudfront.net",
}

// The names of the attributes that the published registry schemas make lists and booleans.
var (
	listAttribute = regexp.MustCompile(`(?i:arns|ids|blocks|groups|list|endpoints|identifiers)$|` +
		`(?:[^.]Addresses|NameServers|Entries|Associations|AvailabilityZones|URLs|VPCs|Types)$`)
	countAttribute   = regexp.MustCompile(`^Num(?:berOf)?[A-Z]`)
	booleanAttribute = regexp.MustCompile(`^Is[A-Z]|(?:Enabled|Encrypted|Support)$`)
)

// inertAttribute guesses an attribute's form from its name.
func (p Provider) inertAttribute(r *Resource, name string) any {
	if value, ok := r.Properties[name].(string); ok {
		return value
	}
	value := p.inertText(r, name)
	if listAttribute.MatchString(name) && !countAttribute.MatchString(name) {
		return strings.Split(value, ",")
	}
	return value
}

func (p Provider) inertText(r *Resource, name string) string {
	arn, _ := r.Attributes["Arn"].(string)
	own, _ := r.Attributes["Name"].(string)
	account := standin.Account{Region: p.Gateway.Region, ID: p.Gateway.AccountID}
	service, noun := typeParts(r.Type)
	lower := strings.ToLower(name)
	stem, isID := strings.CutSuffix(lower, "id")
	switch form := attributeForms[r.Type+"."+name]; {
	case form != "":
		return p.fill(form, strings.ToLower(own), r.ID)
	case isID && strings.HasSuffix(strings.ToLower(noun), stem):
		return r.ID
	case lower == "arn", strings.HasSuffix(lower, "arn") && service != "custom" && arn != "":
		return arn
	case strings.HasSuffix(lower, "fullname"):
		return strings.TrimPrefix(arn[strings.LastIndex(arn, ":")+1:], "loadbalancer/")
	case name == "DnsEntries": // Each is a hosted zone's id and a DNS name.
		return account.Named(own+"/HostedZone") + ":" + account.Named(own+"/DnsName")
	case name == "LoadBalancerArns":
		return account.Named(own + "/LoadBalancerArn")
	case countAttribute.MatchString(name):
		return "1"
	case booleanAttribute.MatchString(name):
		return "false"
	case account.Named(name) != "":
		return account.Named(own + "/" + name)
	case strings.HasSuffix(lower, "name") && own != "":
		return own
	}
	return r.ID
}

func (p Provider) fill(form, name, id string) string {
	return strings.NewReplacer("{region}", p.Gateway.Region, "{account}", p.Gateway.AccountID, "{name}", name, "{id}", id).Replace(form)
}
