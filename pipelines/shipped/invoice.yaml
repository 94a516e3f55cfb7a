id: invoice
kind: extraction
description: >-
  Extracts the number, dates, parties, totals, IBAN and lines of an invoice or receipt as JSON, with the place of
  each value in the document. Factur-X and ZUGFeRD data is read exactly. It warns of totals that do not add up
  and of bad IBANs.
exposed: true
invoice: true
instructions: >-
  The document is an invoice, a credit note or a receipt. Write amounts as plain decimals with a point and no
  currency or thousands separator, such as "1234.50". A subtotal that is carried from page to page is neither a
  line nor a total.
schema:
  type: object
  additionalProperties: false
  required:
    [invoice_number, date, due_date, seller, buyer, currency, net_total, tax_total, grand_total, amount_due, iban, lines]
  properties:
    invoice_number: {type: [string, "null"]}
    date: {type: [string, "null"], format: date, description: "The date of issue, as YYYY-MM-DD"}
    due_date: {type: [string, "null"], format: date, description: "When payment is due, as YYYY-MM-DD"}
    seller: {type: [string, "null"], description: The seller's name alone}
    buyer: {type: [string, "null"], description: The buyer's name alone}
    currency: {type: [string, "null"], pattern: "^[A-Z]{3}$", description: "The ISO 4217 code, such as EUR"}
    net_total: {type: [string, "null"], pattern: &decimal '^-?[0-9]+(\.[0-9]+)?$', description: The total before tax}
    tax_total: {type: [string, "null"], pattern: *decimal, description: The total of all taxes}
    grand_total: {type: [string, "null"], pattern: *decimal, description: The total with tax}
    amount_due: {type: [string, "null"], pattern: *decimal, description: What is left to pay}
    iban: {type: [string, "null"], description: The account to pay into}
    lines:
      type: [array, "null"]
      items:
        type: object
        additionalProperties: false
        properties:
          description: {type: [string, "null"]}
          quantity: {type: [string, "null"], pattern: *decimal}
          unit_price: {type: [string, "null"], pattern: *decimal}
          amount: {type: [string, "null"], pattern: *decimal, description: The line's total}
