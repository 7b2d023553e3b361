// Package layout reads from DWARF how a program lays out its data and passes it to functions,
// as text that is equal in two builds if the bytes mean the same. It reads only the source files
// that were compiled with --live, and knows nothing of patches.
package layout

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/wrun-dev/wrun/internal/liveabi"
)

// Info describes one build.
type Info struct {
	// Functions are by the offset of their bodies in the code section.
	Functions map[uint32]Function
	// Variables, constant or not, are by address.
	Variables map[uint32]Variable
	Types     Types
}

// Function describes one that has code of its own.
type Function struct {
	// File is the ID of its source file.
	File      string
	Signature string
	Params    []string
	// Entry is the one that describes its code.
	Entry dwarf.Offset
}

// Variable describes a global or a static.
type Variable struct{ File, Type string }

// Read takes the custom sections by their names.
func Read(sections map[string][]byte) (info *Info, err error) {
	defer func() {
		if recover() != nil || err != nil { // Package dwarf is not hardened against damaged input.
			info, err = nil, errUnreadable
		}
	}()
	s := func(name string) []byte { return sections[".debug_"+name] }
	data, err := dwarf.New(s("abbrev"), nil, nil, s("info"), nil, nil, nil, s("str"))
	if err != nil {
		return nil, err
	}
	info = &Info{Functions: map[uint32]Function{}, Variables: map[uint32]Variable{}, Types: Types{}}
	for entries := data.Reader(); ; {
		root, err := entries.Next()
		if root == nil || err != nil {
			return info, err
		}
		producer, _ := root.Val(dwarf.AttrProducer).(string)
		rest, live := strings.CutPrefix(producer, liveabi.Producer)
		if !live {
			entries.SkipChildren()
			continue
		}
		u := &unit{info: info, nodes: map[dwarf.Offset]*node{}}
		u.file, _, _ = strings.Cut(strings.Clone(rest), " ")
		tree := &node{Entry: root}
		if err := u.readChildren(entries, tree); err != nil {
			return nil, err
		}
		u.visit(tree)
	}
}

// unit is the DWARF of one source file.
type unit struct {
	info  *Info
	file  string
	nodes map[dwarf.Offset]*node
}

type node struct {
	*dwarf.Entry
	parent   *node
	children []*node
	// text is what describe has found for a type.
	text string
}

func (u *unit) readChildren(entries *dwarf.Reader, parent *node) error {
	for parent.Children {
		e, err := entries.Next()
		switch {
		case e == nil || e.Tag == 0:
			return err
		case e.Tag == dwarf.TagInlinedSubroutine || e.Tag == dwarf.TagImportedDeclaration:
			entries.SkipChildren()
			continue
		}
		n := &node{Entry: e, parent: parent}
		u.nodes[e.Offset], parent.children = n, append(parent.children, n)
		if err := u.readChildren(entries, n); err != nil {
			return err
		}
	}
	return nil
}

// follow returns the node that an attribute refers to, or nil.
func (u *unit) follow(n *node, attr dwarf.Attr) *node {
	offset, _ := n.Val(attr).(dwarf.Offset)
	return u.nodes[offset]
}

// having returns the first of a node, its origin and its declaration that has the attribute, or else the last.
func (u *unit) having(n *node, attr dwarf.Attr) *node {
	for _, link := range []dwarf.Attr{dwarf.AttrAbstractOrigin, dwarf.AttrSpecification} {
		if next := u.follow(n, link); next != nil && n.Val(attr) == nil {
			n = next
		}
	}
	return n
}

func (u *unit) name(n *node) string {
	name, _ := u.having(n, dwarf.AttrName).Val(dwarf.AttrName).(string)
	return name
}

func (u *unit) typeOf(n *node) string {
	return u.describe(u.follow(u.having(n, dwarf.AttrType), dwarf.AttrType))
}

func (u *unit) visit(n *node) {
	const opAddr, addrSize = 3, 4
	switch n.Tag {
	case dwarf.TagSubprogram:
		if start, ok := n.Val(dwarf.AttrLowpc).(uint64); ok {
			u.addFunction(uint32(start), n)
		}
	case dwarf.TagVariable:
		if place, _ := n.Val(dwarf.AttrLocation).([]byte); len(place) == 1+addrSize && place[0] == opAddr && u.name(n) != "" {
			u.info.Variables[binary.LittleEndian.Uint32(place[1:])] = Variable{u.file, u.typeOf(n)}
		}
	default:
		u.addType(n)
	}
	for _, child := range n.children {
		u.visit(child)
	}
}

func (u *unit) addFunction(start uint32, code *node) {
	n := cmp.Or(u.follow(code, dwarf.AttrAbstractOrigin), code)
	f := Function{File: u.file, Signature: u.signature(n), Entry: code.Offset}
	for _, child := range n.children {
		if child.Tag == dwarf.TagFormalParameter {
			f.Params = append(f.Params, u.name(child))
		}
	}
	u.info.Functions[start] = f
}

func (u *unit) signature(n *node) string {
	var params []string
	for _, child := range n.children {
		switch child.Tag {
		case dwarf.TagFormalParameter:
			params = append(params, u.typeOf(child))
		case dwarf.TagUnspecifiedParameters:
			params = append(params, "...")
		}
	}
	return fmt.Sprintf("%s(%s)", u.typeOf(n), strings.Join(params, ", "))
}
