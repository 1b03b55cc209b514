// Package gate evaluates the CEL conditions of gates over a call's arguments.
package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
)

// loopTimeout bounds a condition that loops. One without a loop is linear in its arguments.
const loopTimeout = time.Second

// Compiler compiles conditions. Its zero value is ready, and costs nothing until it is used.
type Compiler struct {
	once sync.Once
	env  *cel.Env
	err  error
}

// Condition is a compiled expression over an Input. It is safe for concurrent use.
type Condition struct {
	env       *cel.Env
	checked   *cel.Ast
	program   cel.Program
	loops     bool
	readsArgs bool
	readsUser bool
	// fields holds the keys that the expression may look up.
	fields []field
	// tenants holds the result of ForTenant for each tenant.
	tenants sync.Map
}

// Compile checks an expression, which must give true or false.
func (c *Compiler) Compile(expression string) (*Condition, error) {
	c.once.Do(func() {
		c.env, c.err = cel.NewEnv(
			cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
			cel.Variable("tool", cel.StringType),
			cel.Variable("tenant", cel.StringType),
			cel.Variable("user", cel.StringType),
			cel.Variable("groups", cel.ListType(cel.StringType)),
			cel.Variable("readOnly", cel.BoolType),
			cel.Variable("destructive", cel.BoolType),
			cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), cel.EnableMacroCallTracking(), ext.Strings(),
		)
	})
	if c.err != nil {
		return nil, c.err
	}
	checked, issues := c.env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf(`%q is not valid CEL: %s, at column %d; write a test on args, tool, tenant, user, groups, readOnly or destructive, such as args.branch == "main"`,
			expression, strings.TrimSuffix(first.Message, " (in container '')"), first.Location.Column()+1)
	}
	if kind := checked.OutputType().Kind(); kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("%q gives a %s; it must give true or false", expression, checked.OutputType())
	}
	condition := &Condition{env: c.env, checked: checked}
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(condition.survey))
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize), cel.CustomDecoratorV2(compareWarily)}
	if condition.loops {
		options = append(options, cel.InterruptCheckFrequency(16))
	}
	var err error
	condition.program, err = c.env.Program(checked, options...)
	if err != nil {
		return nil, fmt.Errorf("%q is not valid CEL: %w", expression, err)
	}
	return condition, nil
}

func (c *Condition) survey(e ast.Expr) {
	switch e.Kind() {
	case ast.IdentKind:
		c.readsArgs = c.readsArgs || e.AsIdent() == "args"
		c.readsUser = c.readsUser || e.AsIdent() == "user"
	case ast.ComprehensionKind:
		c.loops = true
	case ast.SelectKind:
		c.addField(e.AsSelect().Operand(), e.AsSelect().FieldName())
	case ast.CallKind:
		call, key := e.AsCall(), 1
		switch call.FunctionName() {
		case operators.In:
			key = 0
			fallthrough
		case operators.Index, operators.OptIndex, operators.OptSelect:
			if name, ok := call.Args()[key].AsLiteral().(types.String); ok {
				c.addField(call.Args()[1-key], string(name))
			}
		}
	}
}

func (c *Condition) addField(owner ast.Expr, name string) {
	c.fields = append(c.fields, field{name, place{fold(name), owner.AsIdent() != "args"}})
}

// ReadsArgs reports whether the expression mentions args.
func (c *Condition) ReadsArgs() bool { return c.readsArgs }

// ReadsUser reports whether the expression mentions user.
func (c *Condition) ReadsUser() bool { return c.readsUser }

// Holds evaluates the condition. After an error the call must be refused.
func (c *Condition) Holds(ctx context.Context, input *Input) (bool, error) {
	if c.readsArgs {
		if err := input.decode(); err != nil {
			return false, err
		}
		if err := input.checkSpelling(c.fields); err != nil {
			return false, err
		}
	}
	value, err := c.evaluate(ctx, input)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, errors.New("the condition gave neither true nor false")
	}
	return bool(holds), nil
}

func (c *Condition) evaluate(ctx context.Context, input *Input) (value ref.Val, err error) {
	if !c.loops {
		value, _, err = c.program.Eval(variables{input})
		return value, err
	}
	ctx, cancel := context.WithTimeout(ctx, loopTimeout)
	defer cancel()
	value, _, err = c.program.ContextEval(ctx, variables{input})
	return value, err
}

// Spares reports whether the condition is false for a tool and tenant, whatever the arguments and the user are.
func (c *Condition) Spares(input *Input) bool {
	// To CEL, false && error is false, and so the answer is false only where the arguments play no part.
	input.args = types.NewErr("the arguments are not known")
	input.toolOnly = true
	value, err := c.evaluate(context.Background(), input)
	return err == nil && value == types.False
}

// ForTenant returns what is left of the expression once the tenant is known: "true", "false", or a
// test on the call alone.
func (c *Condition) ForTenant(tenant string) string {
	if known, ok := c.tenants.Load(tenant); ok {
		return known.(string)
	}
	text, err := c.residue(tenant)
	if err != nil {
		text = c.checked.Source().Content()
	}
	c.tenants.Store(tenant, text)
	return text
}

func (c *Condition) residue(tenant string) (string, error) {
	program, err := c.env.Program(c.checked, cel.EvalOptions(cel.OptTrackState, cel.OptPartialEval))
	if err != nil {
		return "", err
	}
	known, err := c.env.PartialVars(map[string]any{"tenant": tenant})
	if err != nil {
		return "", err
	}
	_, details, err := program.Eval(known)
	if err != nil {
		return "", err
	}
	residue, err := c.env.ResidualAst(c.checked, details)
	if err != nil {
		return "", err
	}
	return cel.AstToString(residue)
}
