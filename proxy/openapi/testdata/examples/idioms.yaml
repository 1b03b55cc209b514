# Each example breaks its schema in a way that real documents do and real APIs accept.
openapi: 3.0.3
paths:
  /incidents:
    post:
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Incident"}
            examples:
              any value for a bare object: {value: {title: Fire, details: It is hot.}}
              a short form: {value: {title: Fire, service: P1}}
              null to clear: {value: {title: Fire, urgency: null, service: null, labels: {old: null}}}
              required in answers only: {value: {title: Fire, service: {id: P1}}}
              a field that is not listed: {value: {title: Fire, service: {id: P1, region: eu}}}
              closed parts: {value: {title: Fire, owner: {id: U1, name: Kim}}}
              enum on an array: {value: {title: Fire, order: [name, size]}}
              quoted numbers: {value: {title: Fire, priority: 2}}
              an object for a string: {value: {title: Fire, rules: [{strategy: {type: everyone}}]}}
              a template for a number: {value: '{"title": "Fire", "rules": [{"delay": "{{minutes}}"}]}'}
              outside its enum: {value: {title: Fire, rules: [{truncate: end}]}}
              a slip that is mended: {value: {title: Fire, rules: [{repeats: "2"}]}}
    put:
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Incident"}
            example: {incident: {title: Fire}}
    patch:
      requestBody:
        content:
          application/merge-patch+json:
            schema: {$ref: "#/components/schemas/Incident"}
            example: {urgency: low}
components:
  schemas:
    Incident:
      type: object
      required: [title]
      properties:
        title: {type: string}
        details: {type: object}
        urgency: {type: string, enum: [low, high]}
        labels: {type: object, additionalProperties: {type: string}}
        service: {$ref: "#/components/schemas/Service"}
        owner:
          allOf:
            - $ref: "#/components/schemas/Reference"
            - {type: object, additionalProperties: false, properties: {name: {type: string}}}
        notify: {oneOf: [{type: boolean}, {type: object}]}
        order: {type: array, items: {type: string}, enum: [name, size]}
        priority: {type: integer, enum: ["1", "2"]}
        rules:
          type: array
          items:
            type: object
            properties:
              strategy: {type: string, enum: [everyone, in_turn]}
              delay: {type: integer}
              repeats: {type: integer}
              truncate: {type: string, enum: [START, END]}
    Service:
      type: object
      required: [id, created]
      properties: {id: {type: string}, created: {type: string}, parent: {$ref: "#/components/schemas/Service"}}
    Reference: {type: object, additionalProperties: false, properties: {id: {type: string}}}
