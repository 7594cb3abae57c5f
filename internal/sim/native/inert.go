package native

import (
	"strings"

	"cfn-ecs-capacity/internal/cfn/standin"
)

// idKinds gives the form of the generated ids that a template passes on to ECS or Auto Scaling.
var idKinds = map[string]string{
	"AWS::EC2::VPC":                 "vpc",
	"AWS::EC2::Subnet":              "subnet",
	"AWS::EC2::SecurityGroup":       "sg",
	"AWS::EC2::RouteTable":          "rtb",
	"AWS::EC2::InternetGateway":     "igw",
	"AWS::EC2::NatGateway":          "nat",
	"AWS::EC2::Instance":            "i",
	"AWS::EC2::CapacityReservation": "cr",
	"AWS::EC2::VPCEndpoint":         "vpce",
	"AWS::EC2::NetworkInterface":    "eni",
	"AWS::EC2::Volume":              "vol",
	"AWS::EFS::FileSystem":          "fs",
	"AWS::EFS::AccessPoint":         "fsap",
}

// arnForms has the ARNs that do not end in noun/name (Service Authorization Reference), and whether Ref gives them.
var arnForms = map[string]struct {
	form  string
	isRef bool
}{
	"AWS::IAM::Role":                       {"iam::{account}:role/{name}", false},
	"AWS::IAM::User":                       {"iam::{account}:user/{name}", false},
	"AWS::IAM::InstanceProfile":            {"iam::{account}:instance-profile/{name}", false},
	"AWS::IAM::ManagedPolicy":              {"iam::{account}:policy/{name}", true},
	"AWS::S3::Bucket":                      {"s3:::{name}", false},
	"AWS::SNS::Topic":                      {"sns:{region}:{account}:{name}", true},
	"AWS::SQS::Queue":                      {"sqs:{region}:{account}:{name}", false},
	"AWS::Lambda::Function":                {"lambda:{region}:{account}:function:{name}", false},
	"AWS::Serverless::Function":            {"lambda:{region}:{account}:function:{name}", false},
	"AWS::Lambda::Version":                 {"lambda:{region}:{account}:function:{name}:1", true},
	"AWS::Lambda::Alias":                   {"lambda:{region}:{account}:function:stand-in:{name}", true},
	"AWS::Lambda::LayerVersion":            {"lambda:{region}:{account}:layer:{name}:1", true},
	"AWS::Logs::LogGroup":                  {"logs:{region}:{account}:log-group:{name}:*", false},
	"AWS::SecretsManager::Secret":          {"secretsmanager:{region}:{account}:secret:{name}-AbCdEf", true},
	"AWS::CertificateManager::Certificate": {"acm:{region}:{account}:certificate/{name}", true},
	"AWS::StepFunctions::StateMachine":     {"states:{region}:{account}:stateMachine:{name}", true},
	"AWS::EFS::FileSystem":                 {"elasticfilesystem:{region}:{account}:file-system/{id}", false},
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
	case idKinds[s.Type] != "":
		s.ID = standin.ID(idKinds[s.Type], serial, zoneNumber(s.text("AvailabilityZone")))
	case service == "elasticloadbalancing":
		arn = s.Gateway.ARN(service, balancerPath(s, noun, name)+"/"+serial[:16])
		s.ID = arn
	case s.Type == "AWS::SQS::Queue":
		s.ID = s.fill("https://sqs.{region}.amazonaws.com/{account}/{name}", name, "")
	}
	if known, ok := arnForms[s.Type]; ok {
		if arn = "arn:aws:" + s.fill(known.form, name, s.ID); known.isRef {
			s.ID = arn
		}
	}
	s.Attributes = map[string]any{"Arn": arn, "Name": name}
	return nil
}

// zoneNumber is 0 for us-east-1a, and for a resource that names no zone.
func zoneNumber(zone string) int {
	if zone == "" {
		return 0
	}
	return max(int(zone[len(zone)-1])-'a', 0)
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
