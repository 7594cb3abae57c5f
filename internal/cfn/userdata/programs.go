package userdata

import (
	"encoding/base64"
	"maps"
	"path"
	"slices"
	"strings"
)

// The programs that are not played, by what they could do to the agent's settings. Any other could do anything.
var (
	// readers change no file that they are given.
	readers = strings.Fields(`mkdir touch chmod chown chgrp chcon restorecon head tail wc cut tr sort uniq basename dirname
		logger sleep date hostname hostnamectl timedatectl uname whoami nproc free df du seq expr bc md5sum sha256sum jq
		systemctl service chkconfig start stop restart status initctl journalctl cloud-init cfn-signal cfn-hup
		mount umount mkfs mkfs.ext4 mkfs.xfs mkswap swapon fallocate resize2fs xfs_growfs growpart sysctl modprobe
		iptables iptables-save ip useradd usermod groupadd adduser setenforce ec2-metadata amazon-cloudwatch-agent-ctl
		nvidia-smi pip pip3 easy_install update-ca-trust mktemp kill pkill reboot shutdown sync
		grep egrep fgrep which type hash id pgrep mountpoint cmp diff blkid lsblk lspci stat ls ping nc getent`)
	// writers may change the files that they are given, and no others.
	writers    = strings.Fields("sed awk curl wget aws tar unzip gzip gunzip rsync dd envsubst truncate ln git openssl gpg")
	installers = strings.Fields("yum dnf apt apt-get rpm dpkg zypper snap amazon-linux-extras yum-config-manager")
)

// meantToSucceed are the programs that no script runs in order to ask something.
var meantToSucceed = strings.Fields("mkdir touch chmod chown sed sleep yum dnf apt apt-get amazon-linux-extras")

// program plays a command that is neither the shell's own nor written by the user data.
func (sh *shell) program(name string, args []string, io streams) status {
	switch name {
	case "echo":
		sh.print(io, echo(args))
	case "printf":
		sh.printf(args, io)
	case "cat", "tee":
		sh.pass(name == "tee", args, io)
	case "base64":
		sh.print(io, decodeBase64(args, io.in))
	case "cp", "mv", "install":
		sh.copy(operands(args, "-m", "-o", "-g"), name == "mv")
	case "rm":
		sh.remove(operands(args))
	case "sh", "bash", "dash":
		return sh.interpret(args, io)
	case "cfn-init":
		sh.cfnInit(args)
	case "sudo", "env", "exec", "command", "nohup", "timeout", "cloud-init-per":
		return sh.wrapped(name, args, io)
	default:
		return sh.other(name, args, io)
	}
	return presumed
}

// operands leaves out the options, and the values of those named.
func operands(args []string, valued ...string) (rest []string) {
	for i, arg := range args {
		if (arg == "-" || !strings.HasPrefix(arg, "-")) && (i == 0 || !slices.Contains(valued, args[i-1])) {
			rest = append(rest, arg)
		}
	}
	return rest
}

// pass is cat, or tee.
func (sh *shell) pass(tee bool, args []string, io streams) {
	names := operands(args)
	if tee || len(names) == 0 {
		sh.print(io, io.in)
	}
	for _, name := range names {
		switch {
		case tee:
			sh.write(sh.path(name), io.in, hasFlag(args, 'a') || slices.Contains(args, "--append"))
		case name == "-":
			sh.print(io, io.in)
		default:
			sh.print(io, sh.read(sh.path(name)))
		}
	}
}

func decodeBase64(args []string, in string) string {
	data, err := base64.StdEncoding.DecodeString(in)
	if err != nil || len(operands(args)) > 0 || !hasFlag(args, 'd') && !slices.Contains(args, "--decode") {
		return computed.line()
	}
	return string(data)
}

func (sh *shell) copy(names []string, move bool) {
	for _, name := range names[:max(len(names)-1, 0)] {
		from, last := sh.path(name), names[len(names)-1]
		to, text := sh.path(last), sh.read(from)
		if to == configFolder && strings.ContainsAny(name, "*?") {
			sh.write(configFile, edited.line(), true)
		}
		if to == configFolder || strings.HasSuffix(last, "/") {
			to = path.Join(to, path.Base(from))
		}
		if move {
			delete(sh.files, from)
		}
		sh.write(to, text, false)
	}
}

func (sh *shell) remove(names []string) {
	for _, name := range names {
		if delete(sh.files, sh.path(name)); sh.path(name) == configFolder {
			delete(sh.files, configFile)
		}
	}
}

// interpret is bash with -c, with a file, or with a script on its standard input.
func (sh *shell) interpret(args []string, io streams) status {
	flags := 0
	for flags < len(args) && (strings.HasPrefix(args[flags], "-") || args[flags] == "pipefail") {
		flags++
	}
	switch rest := args[flags:]; {
	case len(rest) == 0 || hasFlag(args[:flags], 's'):
		return sh.child(io.in, rest, streams{out: io.out})
	case hasFlag(args[:flags], 'c'):
		return sh.child(rest[0], rest[min(len(rest), 2):], io)
	default:
		return sh.child(sh.read(sh.path(rest[0])), rest[1:], io)
	}
}

// wrapped runs the command that another one is given. sudo passes on no variables unless it is asked to.
func (sh *shell) wrapped(wrapper string, args []string, io streams) status {
	return sh.subshell(func(sub *shell) status {
		start := 0
		for start < len(args) && (strings.HasPrefix(args[start], "-") || start > 0 && args[start-1] == "-u") {
			start++
		}
		if wrapper == "command" && start > 0 {
			sh.print(io, computed.line())
			return maybe
		}
		if wrapper == "sudo" && !hasFlag(args[:start], 'E') {
			maps.DeleteFunc(sub.vars, func(string, variable) bool { return true })
		}
		args = args[min(start+map[string]int{"timeout": 1, "cloud-init-per": 2}[wrapper], len(args)):]
		for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
			name, value, _ := strings.Cut(args[0], "=")
			sub.set(name, value, true)
		}
		switch {
		case len(args) > 0:
			return sub.run(args, io)
		case wrapper == "sudo": // With -s or -i, it is a shell.
			return sub.interpret(nil, io)
		case io.out == configFile: // exec sends all later output there.
			sh.print(io, edited.line())
		}
		return succeeded
	})
}

func (sh *shell) other(name string, args []string, io streams) status {
	sh.print(io, computed.line())
	words := strings.Join(args, " ")
	switch {
	case slices.Contains(installers, name):
		sh.install(args)
	case name == "docker":
		sh.install(args)
		if strings.Contains(words, clusterKey) || strings.Contains(words, configFolder) && !agentPackage.MatchString(words) {
			sh.runUnseen(unseen)
		}
	case slices.Contains(readers, name):
	case name == "sed" && !hasFlag(args, 'i') && !strings.Contains(words, "--in-place"):
	case name == "sed" && strings.Contains(words, "ECS_") && !strings.Contains(words, clusterKey): // It is after another setting.
	case slices.Contains(writers, name):
		sh.edit(args)
	default:
		sh.edit(args)
		sh.runUnseen(unseen)
	}
	if slices.Contains(meantToSucceed, name) {
		return presumed
	}
	return maybe
}

// edit makes an unknown of each file that a program is given.
func (sh *shell) edit(args []string) {
	for _, arg := range args {
		name := sh.path(arg)
		if name == configFolder || strings.Contains(arg, configFile) || sh.dir == configFolder && path.Base(arg) == path.Base(configFile) {
			name = configFile
		}
		if text, written := sh.files[name]; written || name == configFile {
			sh.write(name, text+"\n"+edited.line(), false)
		}
	}
}
