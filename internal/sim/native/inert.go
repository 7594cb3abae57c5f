package native

import (
	"strings"
)

// idPrefixes gives the form of the generated ids that a template passes on to ECS or Auto Scaling.
var idPrefixes = map[string]string{
	"AWS::EC2::VPC":                 "vpc-",
	"AWS::EC2::Subnet":              "subnet-",
	"AWS::EC2::SecurityGroup":       "sg-",
	"AWS::EC2::RouteTable":          "rtb-",
	"AWS::EC2::InternetGateway":     "igw-",
	"AWS::EC2::NatGateway":          "nat-",
	"AWS::EC2::Instance":            "i-",
	"AWS::EC2::CapacityReservation": "cr-",
	"AWS::EFS::FileSystem":          "fs-",
}

// typeParts splits AWS::IAM::Role into iam and Role, and Custom::Seed into custom and Seed.
func typeParts(typeName string) (service, noun string) {
	parts := strings.Split("::"+typeName, "::")
	return strings.TrimSuffix(strings.ToLower(parts[len(parts)-2]), "v2"), parts[len(parts)-1]
}

// declaredName finds the property that names a resource by CloudFormation's convention: RoleName for a role.
func declaredName(typeName string, properties map[string]any) string {
	_, noun := typeParts(typeName)
	for _, property := range []string{noun + "Name", "Name"} {
		if name, ok := properties[property].(string); ok {
			return name
		}
	}
	return ""
}

func createInert(s *session) error {
	service, noun := typeParts(s.Type)
	name := declaredName(s.Type, s.Properties)
	if name == "" {
		name = s.name("")
	}
	serial := strings.ReplaceAll(s.Gateway.UUID(), "-", "")
	arn := s.Gateway.ARN(service, strings.ToLower(noun)+"/"+name)
	switch s.ID = name; {
	case idPrefixes[s.Type] != "":
		s.ID = idPrefixes[s.Type] + serial[:17]
	case service == "iam":
		arn = "arn:aws:iam::" + s.Gateway.AccountID + ":" + strings.ReplaceAll(strings.ToLower(noun), "profile", "-profile") + "/" + name
	case service == "elasticloadbalancing":
		arn = s.Gateway.ARN(service, balancerPath(s, noun, name)+"/"+serial[:16])
		s.ID = arn
	case s.Type == "AWS::SNS::Topic":
		arn = s.Gateway.ARN(service, name)
		s.ID = arn
	case s.Type == "AWS::Lambda::Function":
		arn = s.Gateway.ARN(service, "function:"+name)
	}
	s.Attributes = map[string]any{"Arn": arn, "Name": name}
	return nil
}

// balancerPath gives an Elastic Load Balancing ARN its real parts, which templates take apart with Fn::Split
// (Service Authorization Reference, "Resource types defined by AWS Elastic Load Balancing V2").
func balancerPath(s *session, noun, name string) string {
	switch {
	case noun == "LoadBalancer" && s.text("Type") == "network":
		return "loadbalancer/net/" + name
	case noun == "LoadBalancer":
		return "loadbalancer/app/" + name
	case noun == "Listener":
		if _, balancer, ok := strings.Cut(s.text("LoadBalancerArn"), ":loadbalancer/"); ok {
			return "listener/" + balancer
		}
		return "listener/app/" + name + "/0"
	}
	return strings.ToLower(noun) + "/" + name
}

// inertAttribute guesses an attribute's form from its name.
func (p Provider) inertAttribute(r *Resource, name string) any {
	if value, ok := r.Properties[name].(string); ok {
		return value
	}
	arn, _ := r.Attributes["Arn"].(string)
	own, _ := r.Attributes["Name"].(string)
	switch lower := strings.ToLower(name); {
	case strings.HasSuffix(lower, "arns"):
		return []string{arn}
	case strings.HasSuffix(lower, "ids"), strings.HasSuffix(lower, "blocks"), strings.HasSuffix(lower, "groups"):
		return []string{r.ID}
	case strings.HasSuffix(lower, "arn") && arn != "":
		return arn
	case strings.HasSuffix(lower, "fullname"):
		return strings.TrimPrefix(arn[strings.LastIndex(arn, ":")+1:], "loadbalancer/")
	case strings.HasSuffix(lower, "name") && own != "":
		return own
	case name == "AvailabilityZone":
		return p.Gateway.Region + "a"
	}
	return r.ID
}
