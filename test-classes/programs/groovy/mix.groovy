import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import groovy.transform.Canonical
import groovy.transform.CompileStatic
import groovy.xml.MarkupBuilder

trait Priced {
    abstract BigDecimal getPrice()
    BigDecimal withTax() { price * 1.2 }
}

@Canonical
class Item implements Priced {
    String name
    BigDecimal price
    def methodMissing(String method, arguments) { "$name cannot $method ${arguments.toList()}" }
}

@CompileStatic
int collatz(long n) { n == 1 ? 0 : 1 + collatz(n % 2 == 0 ? n >> 1 : 3 * n + 1) }

def items = (1..200).collect { new Item("item$it", it * 37 % 101 / 4) }
println items.groupBy { it.price.intValue() % 3 }.collectEntries { key, group -> [key, group*.withTax().sum()] }
println items.max { it.price }
println items[0].fly(1, 'up')
Integer.metaClass.steps = { -> collatz(delegate) }
println((1..300).max { it.steps() })
println new JsonSlurper().parseText(JsonOutput.toJson(items.take(2).collect { [name: it.name] }))*.name
def page = new StringWriter()
new MarkupBuilder(page).list(size: 2) { items.take(2).each { item(it.name + ' <&>') } }
println page
println Eval.me('x', 20, '2G ** (x * 5)')
try {
    items.nothing()
} catch (MissingMethodException e) {
    println "no method $e.method"
}
